// run: 100000
// run: 9000
#include <stdio.h>
#include <stdlib.h>
static unsigned spin(unsigned x, int n) {
    for (int i = 0; i < 400 * n; i++)
        x = (x ^ x >> 5) * 31 + i;
    return x;
}
int main(int c, char **v) {
    int n = atoi(v[1]), i = 0;
    unsigned x = 0, y = 1, best = 0;
    x = spin(1, 2 * n); // blocked
    for (;;) {
        y = (y ^ y >> 5) * 31 + i;
        if (++i > 400 * n) {
            if (y != 7)
                best = x;
            break;
        }
    }
    printf("%u %u\n", y, best);
}
