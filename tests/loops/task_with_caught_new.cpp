// run: 100000 5
// run: 9000 -1
#include <stdio.h>
#include <stdlib.h>
#include <new>
static unsigned spin(unsigned x, int n) {
    for (int i = 0; i < 400 * n; i++)
        x = (x ^ x >> 5) * 31 + i;
    return x;
}
static unsigned *table;
static unsigned make(int m, int n) { table = new unsigned[m](); return spin(m, n); }
static unsigned both(int m, int n) {
    unsigned x, y;
    x = make(m, n); // blocked
    y = spin(3, n);
    return x + y;
}
int main(int c, char **v) {
    try {
        unsigned r = both(atoi(v[2]), atoi(v[1]));
        printf("%u %u\n", r, table[c]);
    } catch (const std::bad_alloc &) { puts("bad size"); }
}
