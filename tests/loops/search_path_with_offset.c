// run: 6
#include <stdio.h>
#include <stdlib.h>
static unsigned tours(int *path, int n, int d) {
    if (d >= n - 1)
        return 1;
    unsigned s = 0;
    for (int c = 0; c < n; c++) { // blocked
        int ok = 1;
        for (int k = 0; k <= d; k++)
            if (path[k] == c)
                ok = 0;
        if (!ok)
            continue;
        path[d + 1] = c;
        s += tours(path, n, d + 1) * (c + 1);
    }
    return s;
}
int main(int argc, char **argv) {
    int n = atoi(argv[1]), *path = malloc(n * sizeof *path);
    path[0] = 2;
    printf("%u\n", tours(path, n, 0));
}
