// Three rows are too few to share out, but collapsing is wrong because in the second the inner
// loop reads the sample it has just written.
// run: 7000 0
// run: 7000 1
#include <stdio.h>
#include <stdlib.h>
typedef unsigned long long u64;

enum { CHANNELS = 3, CAPACITY = 8000 };
static u64 wave[CHANNELS][CAPACITY];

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

static void echo(int n, int delay) {
    for (int c = 0; c < CHANNELS; c++) // proven
        for (int t = delay; t < n; t++) // blocked: dependence
            wave[c][t] = stir(wave[c][t] + wave[c][t - delay]);
}

int main(int argc, char **argv) {
    if (argc != 3) return 2;
    int n = atoi(argv[1]), delay = atoi(argv[2]);
    if (n > CAPACITY || delay < 0) return 2;
    for (int c = 0; c < CHANNELS; c++)
        for (int t = 0; t < n; t++) wave[c][t] = c * CAPACITY + t;
    echo(n, delay);
    printf("%016llx\n", digest(wave, sizeof wave));
    return 0;
}
