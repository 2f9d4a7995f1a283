// The 16-bit position looks like 4 * i but wraps once i reaches 16384, which happens only in the
// second, and then revisits earlier cells.
// run: 16000
// run: 32000
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
typedef unsigned long long u64;

static u64 ring[65536];

static u64 mix(u64 x) {
    for (int r = 0; r < 2500; r++)
        x = (x ^ (x >> 29)) * 0x9fb21c651e98df25ULL + 11;
    return x;
}

static u64 digest(const void *p, size_t len) {
    u64 h = 1469598103934665603ULL;
    for (size_t k = 0; k < len; k++) h = (h ^ ((const unsigned char *)p)[k]) * 1099511628211ULL;
    return h;
}

static void record(int n) {
    for (int i = 0; i < n; i++) { // guarded
        uint16_t pos = 4 * i;
        ring[pos] = mix(ring[pos] + i);
    }
}

int main(int argc, char **argv) {
    if (argc != 2) return 2;
    int n = atoi(argv[1]);
    record(n);
    printf("%016llx\n", digest(ring, sizeof ring));
    return 0;
}
