// In the second run short records rewrite only part of the scratch block, so the rest carries over
// from earlier iterations and the block cannot be private.
// run: 2000 0
// run: 2000 10
#include <stdio.h>
#include <stdlib.h>
typedef unsigned long long u64;

static u64 whiten(u64 x) {
    for (int r = 0; r < 1200; r++)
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
    int n = atoi(argv[1]), jitter = atoi(argv[2]);
    int *len = malloc(n * sizeof *len);
    u64 *out = malloc(n * sizeof *out), block[16] = {0};
    for (int i = 0; i < n; i++) len[i] = 16 - (i * 7 + 3) % (jitter + 1);
    for (int i = 0; i < n; i++) { // blocked: dependence
        for (int j = 0; j < len[i]; j++) block[j] = whiten(i * 16 + j); // proven
        u64 folded = 0;
        for (int j = 0; j < 16; j++) folded = folded * 33 + block[j];
        out[i] = folded;
    }
    printf("%016llx\n", digest(out, n * sizeof *out));
    free(len);
    free(out);
    return 0;
}
