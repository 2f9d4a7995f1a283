// run: 100000
// run: 9000
#include <stdio.h>
#include <stdlib.h>
static unsigned spin(unsigned x, int n) {
    for (int i = 0; i < 400 * n; i++)
        x = (x ^ x >> 5) * 31 + i;
    return x;
}
static void stir(unsigned *a, int n) {
    for (int i = 1; i < n; i++)
        for (int k = 0; k < 400; k++)
            a[i] = (a[i] ^ a[i] >> 5) * 31 + a[i - 1] + 1;
}
static unsigned *G;
static void rec(int lo, int hi) {
    if (hi - lo < 2) {
        if (lo < hi) G[lo] = spin(G[lo] + lo, 1);
        return;
    }
    rec(lo, (lo + hi) / 2), rec((lo + hi) / 2, hi);
}
static void pick(unsigned *p, int n) { G = p + (spin(1, n) == 7); }
static void run(unsigned *a, int n) {
    pick(a, n); // blocked
    rec(0, n);
    stir(a, n);
}
int main(int c, char **v) {
    int n = atoi(v[1]);
    unsigned *a = calloc(n + 2, 4);
    G = calloc(n + 2, 4);
    run(a, n);
    printf("%u\n", a[n - 1]);
}
