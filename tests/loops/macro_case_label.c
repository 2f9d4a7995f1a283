// A `case` label that is a macro decides which branch runs.
// rebuild: -DFAST=3
#include <stdio.h>

#ifndef FAST
#define FAST 1
#endif

unsigned a[1001];

int main(void) {
    for (int i = 0; i < 1000; i++)
        switch (1) {
        case FAST: a[i] = 1; break;
        default: a[i + 1] = a[i] + 1;
        }
    printf("%u\n", a[1000]);
}
