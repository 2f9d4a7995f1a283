// dst and src are disjoint in the first run, but in the second dst starts three elements into src,
// so each iteration reads what an earlier one wrote.
// run: 20000 20000
// run: 20000 3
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

static void transform(u64 *dst, const u64 *src, int n) {
    for (int i = 0; i < n; i++) // guarded
        dst[i] = mix(src[i]);
}

int main(int argc, char **argv) {
    if (argc != 3) return 2;
    int n = atoi(argv[1]), gap = atoi(argv[2]);
    u64 *buf = malloc((n + gap) * sizeof *buf);
    for (int i = 0; i < n + gap; i++) buf[i] = i;
    transform(buf + gap, buf, n);
    printf("%016llx\n", digest(buf, (n + gap) * sizeof *buf));
    free(buf);
    return 0;
}
