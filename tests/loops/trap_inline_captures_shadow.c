// Inlining the row helper to collapse the nest makes its global bias resolve to the caller's local
// bias, which differs only in the second.
// run: 7000 5
// run: 7000 6
#include <stdio.h>
#include <stdlib.h>
typedef unsigned long long u64;

u64 bias = 5;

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

static void fill_row(u64 *row, int n, u64 base) {
    for (int j = 0; j < n; j++) // proven
        row[j] = whiten(base + j * bias);
}

static void fill_planes(u64 *image, int n, u64 bias) {
    for (int p = 0; p < 3; p++) // proven
        fill_row(image + p * n, n, p + bias);
}

int main(int argc, char **argv) {
    if (argc != 3) return 2;
    int n = atoi(argv[1]), plane_bias = atoi(argv[2]);
    u64 *image = malloc(3 * n * sizeof *image);
    fill_planes(image, n, plane_bias);
    printf("%016llx\n", digest(image, 3 * n * sizeof *image));
    free(image);
    return 0;
}
