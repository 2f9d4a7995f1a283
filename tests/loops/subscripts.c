// run: 40 3 40
// run: 40 0 39
// run: 40 -2 50
// run: 0 1 0
#include <stdio.h>
#include <stdlib.h>

static unsigned cells[20000];

static void show(void) {
    unsigned hash = 0;
    for (int i = 0; i < 20000; i++) // blocked: carried-variable
        hash = hash * 31 + cells[i];
    printf("%u\n", hash);
}

static void linear(unsigned *a, int n, int k) {
    for (int i = 0; i < n; i++) // proven
        a[2 * i] += a[2 * i + 1] + i;
    for (int i = 1; i < n; i++) // blocked: dependence
        a[i] += a[i - 1];
    for (int i = 100; i < n * 10; i++) // blocked: dependence
        a[i] += a[i - 100];
    for (int i = 0; i < n; i++) // guarded
        a[i] += a[i + k] + 1;
    for (int i = 0; i < n; i++) // proven
        a[i] += a[i + n];
    for (int i = n - 1; i >= 0; i -= 3) // proven
        a[i] += a[i - 1] + a[i + 1];
    for (int i = 0; i < n; i++) // blocked: dependence
        a[i / 2] += i;
    for (int i = 0; i < n / 2; i++) // proven
        a[i] += a[n - 1 - i];
    for (int i = 0; i < n; i++) // guarded
        a[i * k] += i;
}

static void grids(unsigned *a, int n, int pitch) {
    for (int i = 0; i < n; i++) // proven
        for (int j = 0; j < n; j++)
            a[i * n + j] += i ^ j;
    for (int i = 0; i < n; i++) // guarded
        for (int j = 0; j < n; j++)
            a[i * pitch + j] = a[i * pitch + j] * 3 + i;
    for (int j = 0; j < n; j++) // proven
        for (int i = 1; i < n; i++) // blocked: dependence
            a[i * n + j] += a[(i - 1) * n + j];
    for (int i = 1; i <= n; i++) // proven
        for (int j = 1; j <= n; j++)
            a[i * (n + 2) + j] += a[i * (n + 2) + j - 1] + a[i * (n + 2) + j + 1];
    for (int i = 0; i < n; i++) // blocked: dependence
        for (int j = 0; j < n; j++)
            a[i * n + j] += a[i * n + j + 1];
    for (int i = 0; i < n; i++) // proven
        for (int j = 0; j < i; j++)
            a[i * n + j] += a[j * n + i];
    for (int k = 0; k < n; k++) // blocked: dependence
        for (int i = k + 1; i < n; i++) // proven
            for (int j = k + 1; j < n; j++)
                a[i * n + j] -= a[i * n + k] * a[k * n + j];
    for (int z = 0; z < 5; z++) // proven
        for (int y = 0; y < pitch; y++)
            for (int x = 0; x < n; x++)
                a[(z * pitch + y) * n + x] += z;
    for (int b = 0; b < n; b += 8) // proven
        for (int i = b; i < (b + 8 < n ? b + 8 : n); i++)
            a[i] += b;
}

int main(int argc, char **argv) {
    linear(cells + 1000, atoi(argv[1]), atoi(argv[2]));
    show();
    grids(cells, atoi(argv[1]), atoi(argv[3]));
    show();
    return argc != 4;
}
