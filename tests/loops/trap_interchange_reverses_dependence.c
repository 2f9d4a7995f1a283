// In the second run each cell reads the previous column one row further down, a dependence that
// swapping the loops reverses.
// run: 140 0
// run: 140 1
#include <stdio.h>
#include <stdlib.h>
typedef unsigned long long u64;

static u64 grid[160][160];

static u64 mix(u64 x) {
    for (int r = 0; r < 2000; r++)
        x = (x ^ (x >> 29)) * 0x9fb21c651e98df25ULL + 11;
    return x;
}

static u64 digest(const void *p, size_t len) {
    u64 h = 1469598103934665603ULL;
    for (size_t k = 0; k < len; k++) h = (h ^ ((const unsigned char *)p)[k]) * 1099511628211ULL;
    return h;
}

static void advance(int n, int drift) {
    for (int col = 1; col < n; col++) // guarded
        for (int row = 0; row < n; row++) // proven
            grid[row][col] = mix(grid[row][col] + grid[row + drift][col - 1]);
}

int main(int argc, char **argv) {
    if (argc != 3) return 2;
    int n = atoi(argv[1]), drift = atoi(argv[2]);
    if (n < 0 || drift < 0 || n + drift > 160) return 2;
    for (int row = 0; row < 160; row++)
        for (int col = 0; col < 160; col++) grid[row][col] = row * 160 + col;
    advance(n, drift);
    printf("%016llx\n", digest(grid, sizeof grid));
    return 0;
}
