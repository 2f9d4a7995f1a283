// run: 9
#include <stdio.h>
#include <stdlib.h>
static int used[16];
static unsigned count(const int *end, int d) {
    int n = end - used;
    if (d == 8)
        return n;
    unsigned s = 0;
    for (int c = 0; c < 8; c++) { // blocked
        if (used[c])
            continue;
        used[c] = 1;
        s += count(end, d + 1);
        used[c] = 0;
    }
    return s;
}
int main(int argc, char **argv) { printf("%u\n", count(used + atoi(argv[1]), 0)); }
