// run: 100000 /dev/null
// run: 9000 /dev/full
#include <stdio.h>
#include <stdlib.h>
static unsigned spin(unsigned x, int n) {
    for (int i = 0; i < 400 * n; i++)
        x = (x ^ x >> 5) * 31 + i;
    return x;
}
static int save(FILE *f, int n) { fprintf(f, "%u\n", spin(1, n)); return fflush(f); }
static unsigned finish(int r, int n) {
    unsigned x = spin(5, n);
    if (r != 0) { fputs("cannot write\n", stderr); exit(1); }
    return x;
}
static unsigned say(int n) { puts("saved"); return spin(2, n); }
int main(int c, char **v) {
    int n = atoi(v[1]);
    FILE *f = fopen(v[2], "w");
    int r = save(f, n);
    unsigned x = finish(r, n);
    unsigned y = say(n);
    printf("%u %u\n", x, y);
}
