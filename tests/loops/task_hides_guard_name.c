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
static int gap; /* the second part starts at n - gap */
static void stir_rest(unsigned *a, int n) { stir(a + n - gap, n); }
static void run(unsigned *a, int n) {
    stir(a, n);
    stir_rest(a, n);
    int gap = spin(1, n);
    printf("%u %d\n", a[n - 1], gap);
}
int main(int c, char **v) {
    int n = atoi(v[1]);
    gap = n > 10000 ? 0 : n / 2;
    run(calloc(2 * n + 2, 4), n);
}
