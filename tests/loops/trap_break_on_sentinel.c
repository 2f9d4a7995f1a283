// The loop breaks at a sentinel that only the second run contains, and a break cannot leave an
// OpenMP loop.
// run: 20000 0
// run: 20000 12345
#include <stdio.h>
#include <stdlib.h>
typedef unsigned long long u64;

static u64 stir(u64 x) {
    u64 y = 0x1234567ULL;
    for (int r = 0; r < 5600; r++) { x += y; y = (y << 13 | y >> 51) ^ x; x = x << 7 | x >> 57; }
    return x ^ y;
}

static u64 digest(const void *p, size_t len) {
    u64 h = 1469598103934665603ULL;
    for (size_t k = 0; k < len; k++) h = (h ^ ((const unsigned char *)p)[k]) * 1099511628211ULL;
    return h;
}

int main(int argc, char **argv) {
    if (argc != 3) return 2;
    int n = atoi(argv[1]), sentinel = atoi(argv[2]);
    u64 *item = malloc(n * sizeof *item);
    for (int i = 0; i < n; i++) item[i] = i + 1;
    for (int i = 0; i < n; i++) { // blocked: early-exit
        if (item[i] == (u64)sentinel) break;
        item[i] = stir(item[i]);
    }
    printf("%016llx\n", digest(item, n * sizeof *item));
    free(item);
    return 0;
}
