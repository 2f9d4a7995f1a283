// The scalar read after the loop is assigned in every iteration in the first run but only in early
// ones in the second, so lastprivate copies out the wrong value.
// run: 20000 20000
// run: 20000 7000
#include <stdio.h>
#include <stdlib.h>
typedef unsigned long long u64;

static u64 stir(u64 x) {
    u64 y = 0x1234567ULL;
    for (int r = 0; r < 5200; r++) { x += y; y = (y << 13 | y >> 51) ^ x; x = x << 7 | x >> 57; }
    return x ^ y;
}

static u64 digest(const void *p, size_t len) {
    u64 h = 1469598103934665603ULL;
    for (size_t k = 0; k < len; k++) h = (h ^ ((const unsigned char *)p)[k]) * 1099511628211ULL;
    return h;
}

int main(int argc, char **argv) {
    if (argc != 3) return 2;
    int n = atoi(argv[1]), deadline = atoi(argv[2]);
    int *stamp = malloc(n * sizeof *stamp);
    u64 *out = malloc(n * sizeof *out), latest = 0;
    for (int i = 0; i < n; i++) stamp[i] = i;
    for (int i = 0; i < n; i++) { // proven
        out[i] = stir(i);
        if (stamp[i] < deadline) latest = out[i];
    }
    printf("%016llx %016llx\n", digest(out, n * sizeof *out), latest);
    free(stamp);
    free(out);
    return 0;
}
