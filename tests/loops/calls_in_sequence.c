// run: 20000 0
// run: 100 1
// run: 0 0
#include <stdio.h>
#include <stdlib.h>

static unsigned calls;

static unsigned digest(const unsigned *a, int n) {
    unsigned hash = 1;
    for (int i = 0; i < n; i++)
        for (int k = 0; k < 500; k++)
            hash = (hash ^ hash >> 5) * 31 + a[i];
    return hash;
}

static void stir(unsigned *a, int n) {
    for (int i = 1; i < n; i++)
        for (int k = 0; k < 500; k++)
            a[i] = (a[i] ^ a[i] >> 5) * 31 + a[i - 1] + 1;
}

static void digest_into(unsigned *result, const unsigned *a, int n) { *result += digest(a, n); }
static unsigned counted(const unsigned *a, int n) { return digest(a, n) + calls++; }

static void stir_both(unsigned *a, unsigned *b, int n) {
    stir(a, n); // guarded
    stir(b, n);
}

static unsigned three_digests(const unsigned *a, int n) {
    unsigned first = digest(a, n); // proven
    unsigned second = digest(a + 1,
                             n);
    unsigned third = digest(a + 2, n);
    return first ^ second * 3 ^ third * 5;
}

static unsigned chained(const unsigned *a, int n) {
    unsigned first = digest(a, n); // blocked: shared-variable
    return digest(a + first % 2, n);
}

static unsigned through_one_variable(const unsigned *a, int n) {
    unsigned sum = 0;
    digest_into(&sum, a, n); // blocked
    digest_into(&sum, a + 1, n);
    return sum;
}

static unsigned through_a_global(const unsigned *a, int n) {
    unsigned first = counted(a, n); // blocked: shared-memory
    unsigned second = counted(a + 1, n);
    return first - second;
}

int main(int argc, char **argv) {
    int n = atoi(argv[1]);
    unsigned *a = calloc(2 * n + 4, sizeof *a);
    stir_both(a, a + (atoi(argv[2]) ? n / 2 : n), n);
    printf("%u %u %u %u\n", three_digests(a, n), chained(a, n), through_one_variable(a, n), through_a_global(a, n));
}
