// run: 100
// rebuild: -DN=8 -DSTART=1
#include <stdio.h>
#include <stdlib.h>
#ifndef N
#define N 4
#define START 0
#endif

static double t[4], u[4], out[100];

static double with_static(int i) {
    for (int j = 0; j < 4; j++)
        t[j] = i + j;
    return t[0] * t[3];
}

static void report(void) {
    if (N > 4)
        printf("%g\n", t[0]);
}

int main(int argc, char **argv) {
    int n = atoi(argv[1]);
    double s = 0;
    for (int i = 0; i < n; i++) { // blocked: carried-variable
        s += i;
        out[i] = s;
        s = START;
    }
    for (int i = 0; i < n; i++) // blocked: dependence
        out[i] += with_static(i);
    for (int i = 0; i < n; i++) { // proven
        u[0] = i;
        out[i] += u[0];
    }
    if (N > 4 && argc > 1)
        printf("%g\n", u[0]);
    printf("%g %g\n", out[5], out[70]);
    report();
}
