// Clang multiplies a `linear` step in the type of the loop's counter.
// run: 1000 -2
// run: 1000 2000000000
#include <stdio.h>
#include <stdlib.h>

long a[1000], b[1000];

int main(int argc, char **argv) {
    unsigned n = atoi(argv[1]);
    int step = atoi(argv[2]);
    long k = 5, m = 5;
    for (unsigned i = 0; i < n; i++) {
        a[i] = k;
        k += step;
    }
    for (int i = 0; i < (int)n; i++) {
        b[i] = m;
        m += step;
    }
    printf("%ld %ld\n%ld %ld\n", a[999], k, b[999], m);
}
