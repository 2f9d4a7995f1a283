// The second run has several equal minima and the serial loop keeps the first, while a critical
// section keeps whichever a thread reaches first.
// run: 20000 0
// run: 20000 40
#include <stdio.h>
#include <stdlib.h>
typedef unsigned long long u64;

static u64 stir(u64 x) {
    u64 y = 0x1234567ULL;
    for (int r = 0; r < 5300; r++) { x += y; y = (y << 13 | y >> 51) ^ x; x = x << 7 | x >> 57; }
    return x ^ y;
}

static u64 digest(const void *p, size_t len) {
    u64 h = 1469598103934665603ULL;
    for (size_t k = 0; k < len; k++) h = (h ^ ((const unsigned char *)p)[k]) * 1099511628211ULL;
    return h;
}

int main(int argc, char **argv) {
    if (argc != 3) return 2;
    int n = atoi(argv[1]), free_span = atoi(argv[2]);
    u64 *cost = malloc(n * sizeof *cost), best = ~0ULL;
    int where = -1;
    for (int i = 0; i < n; i++) cost[i] = abs(i - n / 2) < free_span ? 0 : 1 + i % 9;
    for (int i = 0; i < n; i++) { // proven
        cost[i] *= stir(i) >> 8;
        if (cost[i] < best) {
            best = cost[i];
            where = i;
        }
    }
    printf("%016llx best %llu at %d\n", digest(cost, n * sizeof *cost), best, where);
    free(cost);
    return 0;
}
