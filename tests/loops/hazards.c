// run: 100 0
// run: 100 1
#include <assert.h>
#include <errno.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

static double a[100];
static _Thread_local int salt = 1;
static volatile int port;

static int depth(int n) { return n < 2 ? n : depth(n - 1) + depth(n - 2); }
static int counted(int n) { static int calls; return n < 2 ? ++calls : counted(n - 1); }

static double big_frame(int i) {
    double table[300000];
    for (int j = 0; j < 300000; j += 1000)
        table[j] = i + j;
    return table[i % 300 * 1000];
}

int main(int argc, char **argv) {
    int n = atoi(argv[1]), verbose = atoi(argv[2]);
    salt = argc;
    for (int i = 0; i < n; i++) // blocked: errno
        a[i] = log(i - 1.0) > 0;
    printf("%d\n", errno != 0);
    for (int i = 0; i < n; i++) // proven
        a[i] += sqrt(i) + depth(i % 8);
    for (int i = 0; i < n; i++) // blocked: dependence
        a[i] += counted(i % 4);
    for (int i = 0; i < n; i++) // blocked: hidden-state
        a[i] += rand() % 2;
    for (int i = 0; i < n; i++) // blocked: thread-local
        a[i] += salt;
    for (int i = 0; i < n; i++) // blocked: unmodelled
        a[i] += port;
    for (int i = 0; i < n; i++) // blocked: large-stack
        a[i] += big_frame(i);
    for (int i = 0; i < n; i++) { // blocked: early-exit
        if (a[i] < 0)
            break;
        a[i] += 1;
    }
    for (int i = 0; i < n; i++) { // assumed
        if (a[i] < 0)
            exit(i);
        a[i] += 1;
    }
    for (int i = 0; i < n; i++) { // proven
        double *own = malloc(2 * sizeof *own);
        if (!own)
            abort();
        assert(a[i] >= 0);
        own[0] = own[1] = a[i];
        a[i] = own[0] + own[1];
        free(own);
    }
    for (int i = 0; i < n; i++) { // guarded
        a[i] += 1;
        if (verbose)
            printf("%d\n", i);
    }
    for (int i = 0; i < n; i++) // blocked: stream
        printf("%a\n", a[i]);
}
