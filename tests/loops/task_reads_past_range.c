// run: 100000
// run: 9000
#include <stdio.h>
#include <stdlib.h>
static unsigned spin(unsigned x, int n) {
    for (int i = 0; i < 400 * n; i++)
        x = (x ^ x >> 5) * 31 + i;
    return x;
}
static void smooth(const unsigned *in, unsigned *out, int lo, int hi) {
    if (hi - lo < 2) {
        if (lo < hi) out[lo] = spin(in[lo] + in[lo + 1], 1); /* in[hi] is outside [lo, hi) */
        return;
    }
    smooth(in, out, lo, (lo + hi) / 2), smooth(in, out, (lo + hi) / 2, hi);
}
static void rec(unsigned *a, unsigned *b, int lo, int hi) {
    if (hi - lo < 20) {
        smooth(a, b, lo, hi);
        for (int i = lo; i < hi; i++) a[i] = b[i];
        return;
    }
    int mid = (lo + hi) / 2;
    rec(a, b, lo, mid); // blocked
    rec(a, b, mid, hi);
}
int main(int c, char **v) {
    int n = atoi(v[1]);
    unsigned *a = calloc(n + 2, 4), *b = calloc(n + 2, 4), h = 0;
    rec(a, b, 0, n);
    for (int i = 0; i < n; i++) h = h * 31 + a[i];
    printf("%u\n", h);
}
