// A macro reaches the loop through a function that is called before it, or as the size of a copy.
// rebuild: -DSHIFT=1
// rebuild: -DWIDTH=8
#include <stdio.h>
#include <string.h>

#ifndef SHIFT
#define SHIFT 0
#endif
#ifndef WIDTH
#define WIDTH 4
#endif

unsigned a[1001], b[5000];

static int shift(void) { return SHIFT; }

int main(void) {
    int by = shift();
    for (int i = 0; i < 1000; i++) a[i + by] = a[i] + 1;
    for (int i = 0; i < 1000; i++) {
        unsigned row[WIDTH] = {1};
        memcpy(b + 4 * i, row, sizeof(unsigned[WIDTH]));
    }
    unsigned hash = 0;
    for (int i = 0; i < 5000; i++) hash = hash * 31 + b[i];
    printf("%u\n%u\n", a[1000], hash);
}
