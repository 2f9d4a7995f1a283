// The index array is a permutation in the first run but has duplicates in the second, so several
// iterations update one bin and their order matters.
// run: 20000 7
// run: 20000 8
#include <stdio.h>
#include <stdlib.h>
typedef unsigned long long u64;

static u64 stir(u64 x) {
    u64 y = 0x1234567ULL;
    for (int r = 0; r < 4400; r++) { x += y; y = (y << 13 | y >> 51) ^ x; x = x << 7 | x >> 57; }
    return x ^ y;
}

static u64 digest(const void *p, size_t len) {
    u64 h = 1469598103934665603ULL;
    for (size_t k = 0; k < len; k++) h = (h ^ ((const unsigned char *)p)[k]) * 1099511628211ULL;
    return h;
}

static void scatter(u64 *restrict bins, const int *restrict slot, int n) {
    for (int i = 0; i < n; i++) // guarded
        bins[slot[i]] = stir(bins[slot[i]] + i);
}

int main(int argc, char **argv) {
    if (argc != 3) return 2;
    int n = atoi(argv[1]), step = atoi(argv[2]);
    u64 *bins = calloc(n, sizeof *bins);
    int *slot = malloc(n * sizeof *slot);
    for (int i = 0; i < n; i++) slot[i] = i * step % n;
    scatter(bins, slot, n);
    printf("%016llx\n", digest(bins, n * sizeof *bins));
    free(bins);
    free(slot);
    return 0;
}
