// A branch never taken in the first run raises a global gain that all later iterations read.
// run: 20000 5000
// run: 20000 4090
#include <stdio.h>
#include <stdlib.h>
typedef unsigned long long u64;

static u64 gain = 1;

static u64 stir(u64 x) {
    u64 y = 0x1234567ULL;
    for (int r = 0; r < 5800; r++) { x += y; y = (y << 13 | y >> 51) ^ x; x = x << 7 | x >> 57; }
    return x ^ y;
}

static u64 digest(const void *p, size_t len) {
    u64 h = 1469598103934665603ULL;
    for (size_t k = 0; k < len; k++) h = (h ^ ((const unsigned char *)p)[k]) * 1099511628211ULL;
    return h;
}

static void on_clip(void) { gain += 2; }

int main(int argc, char **argv) {
    if (argc != 3) return 2;
    int n = atoi(argv[1]), ceiling = atoi(argv[2]);
    int *level = malloc(n * sizeof *level);
    u64 *out = malloc(n * sizeof *out);
    for (int i = 0; i < n; i++) level[i] = i * 37 % 4096;
    for (int i = 0; i < n; i++) { // blocked: dependence
        if (level[i] > ceiling) on_clip();
        out[i] = stir(level[i] * gain + i);
    }
    printf("%016llx\n", digest(out, n * sizeof *out));
    free(level);
    free(out);
    return 0;
}
