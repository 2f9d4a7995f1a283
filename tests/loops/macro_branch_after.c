// A variable that is read after the loop only in another configuration.
// rebuild: -DVERBOSE=1
// rebuild: -DN=400
// rebuild: -DTRACE
#include <stdio.h>

#ifndef N
#define N 100
#endif
#ifndef VERBOSE
#define VERBOSE 0
#endif

int a[N];

int main(void) {
    int i = 0, t = 0, u = 0;
    for (int k = 0; k < N; k++) {
        t = k * k;
        a[k] = t;
    }
    if (VERBOSE) printf("%d\n", t);
    for (i = 0; i < N; i++) a[i] += i;
    if (N > 200) printf("%d\n", i);
    for (int k = 0; k < N; k++) {
        u = k + 1;
        a[k] += u;
    }
#ifdef TRACE
    printf("%d\n", u);
#endif
    printf("%d\n", a[50]);
}
