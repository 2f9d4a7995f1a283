// Macros decide where a pointer points before the loop starts.
// rebuild: -DSHIFT=1
// rebuild: -DN=400
#include <stdio.h>

#ifndef N
#define N 100
#endif
#ifndef SHIFT
#define SHIFT 0
#endif

unsigned a[N + 1], b[N + 1], spare[N + 1];

static void shifted(void) {
    unsigned *to = a + SHIFT;
    for (int i = 0; i < N; i++) to[i] = a[i] + 1;
}

static void chosen_here(void) {
    unsigned *from = spare;
    if (N > 200) from = b;
    for (int i = 0; i < N; i++) b[i + 1] = from[i] + 1;
}

int main(void) {
    shifted();
    chosen_here();
    printf("%u %u\n", a[N], b[N]);
}
