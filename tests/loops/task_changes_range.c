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
struct list { unsigned *p; int n; };
static void rec(unsigned *a, int lo, int hi) {
    if (hi - lo < 2) {
        if (lo < hi) a[lo] = spin(a[lo] + lo, 1);
        return;
    }
    rec(a, lo, (lo + hi) / 2), rec(a, (lo + hi) / 2, hi);
}
static void load(struct list *c, int n) { c->n = n + (spin(1, n) == 7); }
static void run(struct list *c, unsigned *b, int n) {
    load(c, n); // blocked
    rec(c->p, 0, c->n);
    stir(b, n / 2);
}
int main(int argc, char **v) {
    int n = atoi(v[1]);
    struct list *c = calloc(1, sizeof *c);
    c->p = calloc(n + 2, 4);
    run(c, c->p + n / 2, n);
    printf("%u\n", c->p[n - 2]);
}
