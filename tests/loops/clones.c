// run: 60 1
// run: 60 0
// run: 60 5
#include <stdio.h>
#include <stdlib.h>

static unsigned a[1000], carried;
static int width = 1;

static unsigned twice(unsigned x) { return 2 * x; }
static unsigned chained(unsigned x) { return carried += x; }

static void filter(int n, int is_recursive) {
    for (int i = 1; i < n; i++) // guarded
        a[i] += is_recursive ? a[i / 2] : i;
}

static void map(unsigned (*function)(unsigned), int n) {
    for (int i = 0; i < n; i++) // guarded
        a[i] = function(a[i] + i);
}

static void flat(int n, int m) {
    for (int k = 0; k < n * m; k++) // guarded
        a[k / m * 12 + k % m] += k;
}

int main(int argc, char **argv) {
    int n = atoi(argv[1]), mode = atoi(argv[2]);
    filter(n, 0);
    if (mode != 1)
        filter(n, 1);
    map(mode ? twice : chained, n);
    flat(n, 3 * mode + width);
    for (int i = 0; i < 1000; i++)
        printf("%u ", a[i]);
}
