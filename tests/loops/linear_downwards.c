// 64-bit variables that fall by a constant step, beside an `int` counter.
// run: 1000
#include <stdio.h>
#include <stdlib.h>

long a[1000], b[1000], c[1000];

int main(int argc, char **argv) {
    int n = atoi(argv[1]);
    long k = 0, m = 0;
    for (int i = 1; i < n; i += 3) a[i] = k -= 2;
    for (int i = 1; i < n; i++) b[i] = m--;
    printf("%ld %ld %ld %ld\n", a[7], k, b[7], m);
    fflush(stdout);
    long *p = c + n;
    for (int i = n; i > 0; i--) *--p = i;
    printf("%ld\n", c[7]);
}
