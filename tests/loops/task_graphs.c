// run: 60000
// run: 3
// run: 0
#include <stdio.h>
#include <stdlib.h>

static unsigned digest(const unsigned *a, int n) {
    unsigned hash = 1;
    for (int i = 0; i < n; i++)
        for (int k = 0; k < 300; k++)
            hash = (hash ^ hash >> 5) * 31 + a[i];
    return hash;
}

static void stir(unsigned *a, int n) {
    for (int i = 1; i < n; i++)
        for (int k = 0; k < 300; k++)
            a[i] = (a[i] ^ a[i] >> 5) * 31 + a[i - 1] + 1;
}

static void announce(const unsigned *a, int n) { printf("%u\n", digest(a, n)); }
static void stir_next(unsigned *a, int *part, int n) { stir(a + (*part)++ * n, n); }

static unsigned crossed(int n) {
    unsigned *a = calloc(n + 1, sizeof *a), *b = calloc(n + 1, sizeof *b);
    stir(a, n); // proven
    stir(b, n / 2);
    unsigned of_a = digest(a, n);
    unsigned of_both = digest(a + b[n / 3] % 2, n);
    return of_a ^ of_both * 3;
}

static unsigned allocated_between(int n) {
    unsigned *a = calloc(n + 1, sizeof *a);
    stir(a, n); // proven
    unsigned *b = calloc(n + 1, sizeof *b);
    stir(b, n);
    unsigned of_b = digest(b, n);
    return of_b + a[n / 2];
}

static void printed(const unsigned *a, int n) {
    announce(a, n); // blocked: stream
    announce(a + 1, n);
}

static void same_part(unsigned *a, int n) {
    int first = 0, second = 0;
    stir_next(a, &first, n); // guarded
    stir_next(a, &second, n);
}

static unsigned two_loops(int n) {
    unsigned x = 1, y = 2;
    for (int i = 0; i < 300 * n; i++) // proven: tasks
        x = (x ^ x >> 5) * 31 + i;
    for (int i = 0; i < 300 * n; i++)
        y = (y ^ y >> 7) * 33 + i;
    return x + y;
}

static unsigned hidden(const unsigned *a, int n, unsigned second) {
    unsigned first;
    {
        first = digest(a + second, n); // blocked: remedy
        unsigned second = digest(a, n);
        first += second;
    }
    return first;
}

static unsigned continued(unsigned *a, int n) {
    unsigned sum;
    stir(a + n + 1, n); // blocked
    sum = digest(a, n)
          + a[n + 1 + n / 2];
    return sum;
}

int main(int argc, char **argv) {
    int n = atoi(argv[1]);
    unsigned *a = calloc(2 * n + 4, sizeof *a);
    same_part(a, n);
    printed(a, n);
    printf("%u %u %u %u\n", crossed(n), allocated_between(n), two_loops(n), hidden(a, n, 1));
    printf("%u\n", continued(a, n));
}
