// In the second run the left half extends one element into the right half, so the two recursive
// calls must run in order.
// run: 20000 0
// run: 20000 1
#include <stdio.h>
#include <stdlib.h>
typedef unsigned long long u64;

static u64 stir(u64 x) {
    u64 y = 0x1234567ULL;
    for (int r = 0; r < 5700; r++) { x += y; y = (y << 13 | y >> 51) ^ x; x = x << 7 | x >> 57; }
    return x ^ y;
}

static u64 digest(const void *p, size_t len) {
    u64 h = 1469598103934665603ULL;
    for (size_t k = 0; k < len; k++) h = (h ^ ((const unsigned char *)p)[k]) * 1099511628211ULL;
    return h;
}

static void refine(u64 *a, int lo, int hi, int seam) {
    if (hi - lo <= 700) {
        for (int i = lo; i < hi; i++) a[i] = stir(a[i] + hi); // proven
        return;
    }
    int mid = lo + (hi - lo) / 2;
    refine(a, lo, mid + seam, seam);
    refine(a, mid, hi, seam);
}

int main(int argc, char **argv) {
    if (argc != 3) return 2;
    int n = atoi(argv[1]), seam = atoi(argv[2]);
    u64 *a = malloc(n * sizeof *a);
    for (int i = 0; i < n; i++) a[i] = i;
    refine(a, 0, n, seam & 1);
    printf("%016llx\n", digest(a, n * sizeof *a));
    free(a);
    return 0;
}
