// run: 100 4 1
// run: 100 0 1
// run: 1 7 1
// run: 0 7 1
// run: 100 35000000000000 0
#include <stdio.h>
#include <stdlib.h>

struct solver { int *work; };
static int out[100], by_callee[8], large[100000];

static void show(void) {
    unsigned hash = 0;
    for (int i = 0; i < 100; i++)
        hash = hash * 31 + out[i];
    printf("%u\n", hash);
}

static int with_static(int i) {
    for (int j = 0; j < 8; j++)
        by_callee[j] = i + j;
    return by_callee[i & 7];
}

static void kinds(struct solver *solver, int *heap, int n, int m) {
    int local[8] = {0}, partly[8] = {0};
    for (int i = 0; i < n; i++) { // guarded
        for (int j = 0; j < m; j++)
            heap[j] = i * j;
        for (int j = 0; j < m; j++)
            out[i] += heap[m - 1 - j] ^ j;
    }
    for (int i = 0; i < n; i++) { // guarded
        for (int j = 0; j < m; j++)
            solver->work[j] = i + j;
        for (int j = 0; j < m; j++)
            out[i] += solver->work[j];
    }
    for (int i = 0; i < n; i++) { // proven
        for (int j = 0; j < 8; j++)
            local[j] = out[i] + j;
        out[i] = local[2] ^ local[5];
    }
    for (int i = 0; i < n; i++) // proven
        out[i] += with_static(i);
    for (int i = n - 1; i >= 0; i--) { // proven
        for (int j = 0; j < 8; j++)
            large[j] = i - j;
        out[i] += large[3];
    }
    for (int i = 0; i < n; i++) { // blocked
        if (out[i] & 1)
            partly[0] = i;
        out[i] += partly[0];
    }
    unsigned seed = 1;
    for (int i = 0; i < n; i++) // blocked: dependence
        out[i] += rand_r(&seed) % 9;
    printf("%d %d %d\n", local[7], heap[0], large[1]);
    free(heap), free(solver->work);
}

// The next call reads what this one leaves.
static void swapped(const int *in, int *t, int n) {
    for (int i = 0; i < n; i++) { // guarded
        for (int j = 0; j < 4; j++)
            t[j] = in[j] + i + j;
        out[i] += t[0] * t[3];
    }
}

// So does a call whose guard fails.
static void shortened(int *t, int n, int m) {
    for (int i = 0; i < n; i++) { // guarded
        for (int j = 0; j < m; j++)
            t[j] = i + j;
        out[i] += t[0];
    }
}

static void unused(int *t, long m, int is_on, int n) {
    for (int i = 0; i < n; i++) // guarded
        if (is_on) {
            for (long j = 0; j < m; j++)
                t[j] = i + j;
            for (long j = 0; j < m; j++)
                out[i] += t[j] * t[m - 1 - j];
        }
}

int main(int argc, char **argv) {
    int n = atoi(argv[1]), m = atol(argv[2]) % 8, *x = calloc(8, 4), *y = calloc(8, 4), *z = calloc(8, 4);
    struct solver solver = {calloc(8, 4)};
    kinds(&solver, calloc(8, 4), n, m), show();
    swapped(x, y, n), swapped(y, x, n), show();
    shortened(z, n, m), shortened(z, n, argc - 4), show();
    unused(calloc(8, 4), atol(argv[2]), atoi(argv[3]), n), show();
}
