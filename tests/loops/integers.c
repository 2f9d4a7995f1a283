// run: 50 20
// run: 300 3
// run: 0 0
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>

static int cells[70000];

static void wrapping(int *a, unsigned n, unsigned m) {
    for (unsigned i = 0; i < n; i++) // proven
        a[i] += i;
    for (unsigned i = 0; i < n; i++) // guarded
        for (unsigned j = 0; j < m; j++)
            a[i * m + j] += j;
    for (int i = 0; i < (int)n; i++) // guarded
        a[(unsigned char)i] += i;
    for (unsigned i = 0; i < n; i += 2) // guarded
        a[i] += a[i + 1];
    for (unsigned i = n - 1; i < n; i--) // proven
        a[i] += 2;
    for (int i = 0; i < (int)n; i++) // proven
        a[i & 15] += i;
}

static void wide(int *a, size_t n, size_t m) {
    for (size_t i = 0; i < n; i++) // proven
        for (size_t j = 0; j < m; j++)
            a[i * m + j] += 1;
    for (size_t i = n; i > 0; i--) // proven
        a[i - 1] *= 3;
    for (size_t i = 0; i < n / 2; i++) // proven
        a[2 * i] += a[2 * i + 1];
    for (size_t i = 0; i < n; i++) // proven
        a[(i * 0x9e3779b97f4a7c1ull) >> 58] += 1;
    for (int *p = a; p != a + n; p++) // proven
        *p += 7;
    for (int *p = a + 1; p < a + n; p++) // blocked: dependence
        *p ^= p[-1];
}

int main(int argc, char **argv) {
    unsigned hash = argc;
    wrapping(cells, atoi(argv[1]), atoi(argv[2]));
    wide(cells, atoi(argv[1]), atoi(argv[2]));
    for (int i = 0; i < 70000; i++)
        hash = hash * 31 + cells[i];
    printf("%u\n", hash);
}
