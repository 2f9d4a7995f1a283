// The loop is independent but already has #pragma GCC unroll in front, and gcc rejects an OpenMP
// directive stacked with it.
// run: 20000
// run: 24001
#include <stdio.h>
#include <stdlib.h>
typedef unsigned long long u64;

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

int main(int argc, char **argv) {
    if (argc != 2) return 2;
    int n = atoi(argv[1]);
    u64 *out = malloc(n * sizeof *out);
#pragma GCC unroll 4
    for (int i = 0; i < n; i++) // blocked: pragma
        out[i] = mix(i);
    printf("%016llx\n", digest(out, n * sizeof *out));
    free(out);
    return 0;
}
