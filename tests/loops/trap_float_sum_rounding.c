// Every term is exactly representable in the first run, but in the second the sum rounds, so
// regrouping it changes the printed digits.
// run: 20000 8
// run: 20000 7
#include <stdio.h>
#include <stdlib.h>
typedef unsigned long long u64;

static u64 whiten(u64 x) {
    for (int r = 0; r < 2000; r++)
        x += (x * x | 5) ^ (x >> 33);
    return x;
}

static u64 digest(const void *p, size_t len) {
    u64 h = 1469598103934665603ULL;
    for (size_t k = 0; k < len; k++) h = (h ^ ((const unsigned char *)p)[k]) * 1099511628211ULL;
    return h;
}

int main(int argc, char **argv) {
    if (argc != 3) return 2;
    int n = atoi(argv[1]), divisor = atoi(argv[2]);
    double *share = malloc(n * sizeof *share), total = 0.0;
    for (int i = 0; i < n; i++) { // proven
        share[i] = (double)(whiten(i) >> 44) / divisor;
        total += share[i];
    }
    printf("%016llx %.17g\n", digest(share, n * sizeof *share), total);
    free(share);
    return 0;
}
