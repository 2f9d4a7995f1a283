// The loop bound is read through a pointer that in the second points into the output, so the loop
// shortens itself while it runs.
// run: 20000 20000
// run: 20000 6000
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

static void fill(int *cells, const int *count) {
    for (int i = 0; i < *count; i++) // guarded
        cells[i] = (int)(mix(i) % 1000);
}

int main(int argc, char **argv) {
    if (argc != 3) return 2;
    int n = atoi(argv[1]), header_at = atoi(argv[2]);
    int *cells = calloc(n + 1, sizeof *cells);
    cells[header_at] = n;
    fill(cells, &cells[header_at]);
    printf("%016llx\n", digest(cells, (n + 1) * sizeof *cells));
    free(cells);
    return 0;
}
