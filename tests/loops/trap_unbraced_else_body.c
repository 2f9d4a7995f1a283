// The loop is the unbraced body of an else, so hoisting its extra initialiser in front of the
// directive makes it run on both branches.
// run: 20000 0
// run: 20000 777
#include <stdio.h>
#include <stdlib.h>
typedef unsigned long long u64;

static u64 whiten(u64 x) {
    for (int r = 0; r < 2000; r++)
        x += (x * x | 5) ^ (x >> 33);
    return x;
}

static u64 digest(const void *p, size_t len) {
    u64 h = 1469598103934665603ULL;
    for (size_t k = 0; k < len; k++) h = (h ^ ((const unsigned char *)p)[k]) * 1099511628211ULL;
    return h;
}

int main(int argc, char **argv) {
    if (argc != 3) return 2;
    int n = atoi(argv[1]), known = atoi(argv[2]);
    u64 *part = calloc(n, sizeof *part), sum;
    int i;
    if (known)
        sum = known;
    else
        for (i = 0, sum = 0; i < n; i++) { // proven
            part[i] = whiten(i);
            sum += part[i];
        }
    printf("%016llx %016llx\n", digest(part, n * sizeof *part), sum);
    free(part);
    return 0;
}
