// Missing samples, present only in the second, are filled from rand(), whose sequence must be
// consumed in loop order.
// run: 20000 0
// run: 20000 3
#include <stdio.h>
#include <stdlib.h>
typedef unsigned long long u64;

static double response(double x) {
    double s = 0.0;
    for (int k = 1; k <= 2900; k++) s += x / (k + x * x);
    return s;
}

static u64 digest(const void *p, size_t len) {
    u64 h = 1469598103934665603ULL;
    for (size_t k = 0; k < len; k++) h = (h ^ ((const unsigned char *)p)[k]) * 1099511628211ULL;
    return h;
}

int main(int argc, char **argv) {
    if (argc != 3) return 2;
    int n = atoi(argv[1]), missing_percent = atoi(argv[2]);
    double *in = malloc(n * sizeof *in), *out = malloc(n * sizeof *out);
    for (int i = 0; i < n; i++) in[i] = i * 13 % 100 < missing_percent ? -1.0 : 0.01 * i;
    srand(42);
    for (int i = 0; i < n; i++) { // proven
        double x = in[i];
        if (x < 0.0) x = rand() % 1000 * 0.125;
        out[i] = response(x);
    }
    printf("%016llx\n", digest(out, n * sizeof *out));
    free(in);
    free(out);
    return 0;
}
