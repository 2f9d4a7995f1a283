// A serial copy of a loop must not see the macros that the first copy redefines.
// run: 1000
// run: -3
#include <stdio.h>
#include <stdlib.h>

int a[1000];

int main(int argc, char **argv) {
    int n = atoi(argv[1]), i;
#define FIRST 1
    for (i = FIRST; i < n; i++) {
        a[i] = __COUNTER__;
#undef FIRST
#define FIRST 2
    }
    printf("%d\n%d\n", i, __COUNTER__);
}
