// run: 0 100
// run: 5 5
// run: -1 10
// run: 9223372036854775807 -5
#include <stdio.h>
#include <stdlib.h>

static int a[400];

static void with_unsigned(size_t i, size_t n) {
    int j = 0;
    while (i < n) { // guarded
        a[j++] += 1;
        i++;
    }
    printf("%zu %d\n", i, j);
}

static void with_signed(long i, long n) {
    int j = 0;
    while (i < n) { // guarded
        a[j++] += 2;
        i++;
    }
    printf("%ld %d\n", i, j);
}

static void with_others(int n) {
    int i, *p;
    for (i = 0, p = a; i < n; i++, p += 3) { // proven
        if (i % 4 == 0)
            continue;
        *p += i;
    }
    printf("%d %td\n", i, p - a);
    while (n-- > 0) // proven
        a[n] += n;
    printf("%d\n", n);
}

static void with_step(int n, int gap) {
    int i, j, step;
    for (i = 0, j = 0, step = gap + 1; i < n; i++, j += step) // guarded
        a[j] += i;
    printf("%d\n", j);
}

static void with_sums(unsigned *bins, int k, int n) {
    while (k < n) { // guarded
        for (int j = 0; j < 4; j++)
            bins[k + j] += j;
        k++;
    }
    printf("%d %u\n", k, bins[9]);
}

int main(int argc, char **argv) {
    long first = atol(argv[1]), end = atol(argv[2]);
    with_unsigned(first, end < 0 ? 0 : end), with_signed(first, end), with_others(end);
    with_step(end, argc - 2), with_sums(calloc(200, 4), argc, end);
    for (int i = 0; i < 400; i++)
        printf("%d ", a[i]);
}
