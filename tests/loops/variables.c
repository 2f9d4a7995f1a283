// run: 100 7
// run: 100 1000
// run: 0 7
#include <stdio.h>
#include <stdlib.h>

struct pair { int low, high; };
static int a[1000], row, column, scale, seen_by_callee;

static int peek(void) { return seen_by_callee; }

static int last_multiple(int n, int of) {
    int found = -1;
    for (int i = 1; i < n; i++) // proven
        if (i % of == 0)
            found = i;
    return found;
}

// Threads that steal work must still know which of them ran the last iteration.
static int after_uneven_work(int n) {
    int last = -1;
    for (int i = 0; i < n; i++) { // proven
        last = i;
        for (int j = i; j < n; j++)
            a[i] += j % 7;
    }
    return last;
}

int main(int argc, char **argv) {
    int n = atoi(argv[1]), i, j, t = -5, k = 3, before = 0;
    int *p = a;
    struct pair both = {1, 2};
    for (i = 0; i < n; i++) { // proven
        t = i * i;
        for (j = 0; j < 4; j++)
            a[4 * i + j] = t + j;
    }
    printf("%d\n", t);
    for (int round = 0; round < 50; round++)
        printf("%d\n", after_uneven_work(n));
    for (i = 0; i < n; i++) // guarded
        a[i] += 1;
    printf("%d\n", i);
    for (i = 0; i < n; i++) { // blocked: carried-variable
        a[i] += before;
        before = a[i] & 7;
    }
    for (i = 0; i < n; i++) { // proven
        a[k] += i;
        k += 2;
    }
    for (i = 0; i < n; i++) // proven
        *p++ += 2;
    printf("%d %d\n", k, (int)(p - a));
    for (i = 0; i < n; i++) { // proven
        both.low = a[i];
        a[i] = both.low * both.high;
    }
    for (row = 0; row < n; row++) // proven
        for (column = 0; column < 8; column++) {
            scale = row + column;
            a[row * 8 + column] += scale;
        }
    for (i = 0; i < n; i++) { // blocked: dependence
        seen_by_callee = i;
        a[i] += peek();
    }
    for (i = 0; i < n; i++) { // proven
        a[i] += 1;
        i++;
    }
    printf("%d %d\n", last_multiple(n, atoi(argv[2])), last_multiple(n / 2, 7));
    int any = 0;
    for (i = 0; i < n; i++) // proven
        if (a[i] % 50 == 0)
            any = 1;
    unsigned hash = argc + any;
    for (i = 0; i < 1000; i++)
        hash = hash * 31 + a[i];
    printf("%u\n", hash);
}
