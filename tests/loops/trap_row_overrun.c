// In a[i * pitch + j] the column j runs past the pitch in the second, so the end of each row is
// the start of the next.
// run: 200 100 100
// run: 200 100 101
#include <stdio.h>
#include <stdlib.h>
typedef unsigned long long u64;

static u64 shade(u64 x) {
    for (int r = 0; r < 1800; r++)
        x += (x * x | 5) ^ (x >> 33);
    return x;
}

static u64 digest(const void *p, size_t len) {
    u64 h = 1469598103934665603ULL;
    for (size_t k = 0; k < len; k++) h = (h ^ ((const unsigned char *)p)[k]) * 1099511628211ULL;
    return h;
}

static void paint(u64 *a, int rows, int pitch, int width) {
    for (int i = 0; i < rows; i++) // guarded
        for (int j = 0; j < width; j++) // proven
            a[i * pitch + j] = shade(a[i * pitch + j] + i * 131 + j);
}

int main(int argc, char **argv) {
    if (argc != 4) return 2;
    int rows = atoi(argv[1]), pitch = atoi(argv[2]), width = atoi(argv[3]);
    size_t len = (size_t)rows * pitch + width;
    u64 *a = calloc(len, sizeof *a);
    paint(a, rows, pitch, width);
    printf("%016llx\n", digest(a, len * sizeof *a));
    free(a);
    return 0;
}
