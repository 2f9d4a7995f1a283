// run: 100000
// run: 9000
#include <stdio.h>
#include <stdlib.h>
static unsigned spin(unsigned x, int n) {
    for (int i = 0; i < 400 * n; i++)
        x = (x ^ x >> 5) * 31 + i;
    return x;
}
static unsigned rec(double, int);

static unsigned rec(x, n) double x; int n; {
    if (n < 2) return spin((unsigned)x, 1);
    unsigned a = rec(n, n / 2); // blocked
    unsigned b = rec(n, n - n / 2);
    return a * 3 + b;
}
int main(int c, char **v) { printf("%u\n", rec(1, atoi(v[1]))); }
