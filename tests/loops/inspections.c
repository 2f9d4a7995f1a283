// run: 100 7
// run: 100 10
// run: 100 0
// run: 0 7
#include <stdio.h>
#include <stdlib.h>

static unsigned a[1000];

static void scatter(const int *to, int n) {
    for (int i = 0; i < n; i++) // guarded
        a[to[i]] = a[to[i]] * 3 + i;
}

static void segments(const int *starts, int n) {
    for (int i = 0; i < n; i++) // guarded
        for (int k = starts[i]; k < starts[i + 1]; k++)
            a[k] = a[k] * 5 + i;
}

static void by_rows(unsigned **rows, int n, int m) {
    for (int i = 0; i < n; i++) // guarded
        for (int j = 0; j < m; j++)
            rows[i][j] = rows[i][j] * 7 + i;
}

static void changes_its_indices(int *to, int n) {
    for (int i = 0; i < n; i++) // blocked: dependence
        to[to[i]] = i / 2;
}

int main(int argc, char **argv) {
    int n = atoi(argv[1]), step = atoi(argv[2]), to[101], starts[101];
    unsigned *rows[101], hash = 0;
    for (int i = 0; i <= 100; i++)
        to[i] = i * step % 100, starts[i] = i * step % 900, rows[i] = a + starts[i];
    scatter(to, n), segments(starts, n), by_rows(rows, n, argc + 2), changes_its_indices(to, n);
    for (int i = 0; i < 1000; i++)
        hash = hash * 31 + a[i] + to[i % 100];
    printf("%u\n", hash);
}
