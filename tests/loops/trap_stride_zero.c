// The output stride is 0 in the second, so every iteration updates the same element.
// run: 20000 2
// run: 20000 0
#include <stdio.h>
#include <stdlib.h>
typedef unsigned long long u64;

static double response(double x) {
    double s = 0.0;
    for (int k = 1; k <= 2600; k++) s += x / (k + x * x);
    return s;
}

static u64 digest(const void *p, size_t len) {
    u64 h = 1469598103934665603ULL;
    for (size_t k = 0; k < len; k++) h = (h ^ ((const unsigned char *)p)[k]) * 1099511628211ULL;
    return h;
}

static void update(int n, const double *x, double *y, int incy) {
    for (int i = 0; i < n; i++) // guarded
        y[i * incy] += response(x[i] + y[i * incy] * 1e-3);
}

int main(int argc, char **argv) {
    if (argc != 3) return 2;
    int n = atoi(argv[1]), incy = atoi(argv[2]);
    size_t len = (size_t)n * incy + 1;
    double *x = malloc(n * sizeof *x), *y = calloc(len, sizeof *y);
    for (int i = 0; i < n; i++) x[i] = 0.5 + i % 37;
    update(n, x, y, incy);
    printf("%016llx\n", digest(y, len * sizeof *y));
    free(x);
    free(y);
    return 0;
}
