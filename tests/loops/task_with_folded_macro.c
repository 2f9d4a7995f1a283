// run: 100000
// run: 9000
// rebuild: -DDEBUG=1
#include <stdio.h>
#include <stdlib.h>
#ifndef DEBUG
#define DEBUG 0
#endif
static unsigned spin(unsigned x, int n) {
    for (int i = 0; i < 400 * n; i++)
        x = (x ^ x >> 5) * 31 + i;
    return x;
}
int main(int c, char **v) {
    int n = atoi(v[1]);
    unsigned x = 0, y;
    x = spin(1, 2 * n); // blocked
    y = spin(2, n) +
        (DEBUG ? x : 0);
    printf("%u %u\n", x, y);
}
