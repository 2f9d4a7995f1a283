// In the second run a helper reports the first oversized record and calls exit(), but in parallel
// a later record gets there first.
// run: 20000 30000
// run: 20000 9000
#include <stdio.h>
#include <stdlib.h>
typedef unsigned long long u64;

static u64 out[40000];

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

static void require_fits(int size, int limit) {
    if (size <= limit) return;
    printf("stopped at size %d: %016llx\n", size, digest(out, sizeof out));
    exit(0);
}

int main(int argc, char **argv) {
    if (argc != 3) return 2;
    int n = atoi(argv[1]), limit = atoi(argv[2]);
    if (n > 40000) return 2;
    for (int i = 0; i < n; i++) { // guarded
        require_fits(i + 8, limit);
        out[i] = whiten(i);
    }
    printf("complete: %016llx\n", digest(out, sizeof out));
    return 0;
}
