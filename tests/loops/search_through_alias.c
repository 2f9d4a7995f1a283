// run: 9
#include <stdio.h>
#include <stdlib.h>
static int grid[12][4];
static unsigned count(int n, int d) {
    if (d == n)
        return 1 + grid[0][1];
    unsigned s = 0;
    int *row = grid[d];
    for (int c = 0; c < 4; c++) { // blocked
        if (row[c])
            continue;
        row[c] = 1;
        s += count(n, d + 1) * (c + 1);
        row[c] = 0;
    }
    return s;
}
int main(int argc, char **argv) { printf("%u\n", count(atoi(argv[1]), 0)); }
