// The heap scratch array is 16 KB in the first run but over 9 MB in the second, so a private copy
// on the stack overflows an 8 MB thread stack.
// run: 1000 2000
// run: 4 1200000
#include <stdio.h>
#include <stdlib.h>
typedef unsigned long long u64;

static u64 mix(u64 x) {
    for (int r = 0; r < 20; r++)
        x = (x ^ (x >> 29)) * 0x9fb21c651e98df25ULL + 11;
    return x;
}

static u64 digest(const void *p, size_t len) {
    u64 h = 1469598103934665603ULL;
    for (size_t k = 0; k < len; k++) h = (h ^ ((const unsigned char *)p)[k]) * 1099511628211ULL;
    return h;
}

static void summarise(u64 *out, int n, int m) {
    u64 *work = malloc(m * sizeof *work);
    for (int i = 0; i < n; i++) { // guarded
        work[0] = i;
        for (int j = 1; j < m; j++) work[j] = mix(work[j - 1] + j); // blocked: dependence
        u64 h = 0;
        for (int j = m - 1; j >= 0; j--) h = h * 31 + work[j];
        out[i] = h;
    }
    free(work);
}

int main(int argc, char **argv) {
    if (argc != 3) return 2;
    int n = atoi(argv[1]), m = atoi(argv[2]);
    u64 *out = malloc(n * sizeof *out);
    summarise(out, n, m);
    printf("%016llx\n", digest(out, n * sizeof *out));
    free(out);
    return 0;
}
