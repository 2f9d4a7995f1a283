// rebuild: -DROWS=50 -DUSED=12 -DLAG=1
// rebuild: -DCHAINED -DTRACE=1
#include <stdio.h>

#ifndef ROWS
#define ROWS 20
#endif
#ifndef USED
#define USED 8
#endif
#ifndef LAG
#define LAG 0
#endif
#ifndef TRACE
#define TRACE 0
#endif
#define PITCH 10
#define AT(i, j) flat[(i) * PITCH + (j)]
#define EACH(i) for (int i = 0; i < ROWS; i++)
#ifdef CHAINED
#define BEFORE(i) flat[i]
#else
#define BEFORE(i) 0
#endif

static unsigned flat[1000], square[ROWS][ROWS];

int main(void) {
    unsigned hash = 0;
    for (int i = 0; i < ROWS; i++) // proven
        for (int j = 0; j < ROWS; j++)
            square[i][j] = i + j;
    for (int i = 0; i < ROWS; i++) // guarded
        for (int j = 0; j < USED; j++)
            AT(i, j) = AT(i, j) * 3 + square[i][j];
    for (int i = 1; i < ROWS; i++) // guarded
        flat[i] += flat[i - LAG];
    for (int i = 0; i < ROWS; i++) { // guarded
        flat[i] += 1;
        if (TRACE)
            printf("%d\n", i);
    }
    for (int i = 0; i < ROWS; i++) // proven
        flat[i + 1] += BEFORE(i);
    for (int i = 0; i < ROWS; i++) { // proven
        flat[i + 1] += 1;
#ifdef CHAINED
        flat[i + 1] += flat[i];
#endif
    }
    for (int i = 0; i < ROWS; i++) { // blocked: configuration
#ifdef _OPENMP
        flat[i] += 0;
#endif
        flat[i] += 1;
    }
    EACH(i) // blocked: in-macro
        flat[i] += 2;
#pragma GCC unroll 2
    for (int i = 0; i < ROWS; i++) // blocked: pragma
        flat[i] += 3;
    for (int i = 0; i < 1000; i++)
        hash = hash * 31 + flat[i];
    printf("%u\n", hash);
}
