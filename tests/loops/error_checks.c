// run: 100 0
// run: 100 1
// run: 100 2
// run: 100 3
#include <assert.h>
#include <stdio.h>
#include <stdlib.h>

static int kinds[4][100], out[100];

static void die(int i) {
    fprintf(stderr, "bad %d\n", i);
    exit(1);
}
#define STOP die(i); if (out[i] > 500) die(i)

int main(int argc, char **argv) {
    int n = atoi(argv[1]), *bad = kinds[atoi(argv[2])], k;
    bad[13] = bad[40] = bad[77] = -1;
    for (int i = 0; i < n; i++) { // guarded
        if (kinds[1][i] < 0)
            die(i);
        out[i] += i;
    }
    for (int i = 0; i < n; i++) { // assumed
        k = i;
        if (kinds[2][k] < 0)
            die(i);
        out[i] += i;
    }
    for (int i = 0; i < n; i++) { // assumed
        if (kinds[3][i] < 0) STOP;
        out[i] += i;
    }
    for (int i = 0; i < n; i++) { // proven
        assert(out[i] >= 0);
        out[i] += i;
    }
    printf("%d\n", out[50]);
}
