// The hot loop is written inside a macro, and a directive put there also lands on a second,
// chained expansion that only the second run runs.
// run: 20000 0
// run: 20000 1
#include <stdio.h>
#include <stdlib.h>
typedef unsigned long long u64;

#define UPDATE(array, from, to, expr)         \
    do {                                      \
        for (int i = (from); i < (to); i++)   \
            (array)[i] = (expr);              \
    } while (0)

static u64 stir(u64 x) {
    u64 y = 0x1234567ULL;
    for (int r = 0; r < 4800; r++) { x += y; y = (y << 13 | y >> 51) ^ x; x = x << 7 | x >> 57; }
    return x ^ y;
}

static u64 digest(const void *p, size_t len) {
    u64 h = 1469598103934665603ULL;
    for (size_t k = 0; k < len; k++) h = (h ^ ((const unsigned char *)p)[k]) * 1099511628211ULL;
    return h;
}

int main(int argc, char **argv) {
    if (argc != 3) return 2;
    int n = atoi(argv[1]), chained = atoi(argv[2]);
    u64 *a = malloc(n * sizeof *a);
    UPDATE(a, 0, n, stir(i)); // blocked: in-macro
    if (chained) UPDATE(a, 1, n, stir(a[i] ^ a[i - 1]));
    printf("%016llx\n", digest(a, n * sizeof *a));
    free(a);
    return 0;
}
