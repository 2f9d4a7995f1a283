// run: 8
#include <stdio.h>
#include <stdlib.h>
static unsigned long nodes;
static unsigned walk(int n, int d) {
    unsigned s = ++nodes;
    if (d == n)
        return s;
    for (int c = 0; c < 4; c++) // blocked
        s += walk(n, d + 1) * c;
    return s;
}
int main(int argc, char **argv) { printf("%u\n", walk(atoi(argv[1]), 0)); }
