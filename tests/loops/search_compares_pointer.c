// run: 8
#include <stdio.h>
#include <stdlib.h>
struct state { int used[12]; };
static unsigned count(struct state *s, struct state *root, int n, int d) {
    if (d == n)
        return s == root;
    unsigned r = 0;
    for (int c = 0; c < n; c++) { // blocked
        if (s->used[c])
            continue;
        s->used[c] = 1;
        r += count(s, root, n, d + 1);
        s->used[c] = 0;
    }
    return r;
}
int main(int argc, char **argv) {
    struct state s = {{0}};
    printf("%u\n", count(&s, &s, atoi(argv[1]), 0));
}
