// The running total is compared with a quota inside the loop, which only the second run exceeds,
// so it is not a reduction.
// run: 20000 2000000000
// run: 20000 6000000
#include <stdio.h>
#include <stdlib.h>
typedef unsigned long long u64;

static u64 mix(u64 x) {
    for (int r = 0; r < 2000; r++)
        x = (x ^ (x >> 29)) * 0x9fb21c651e98df25ULL + 11;
    return x;
}

static u64 digest(const void *p, size_t len) {
    u64 h = 1469598103934665603ULL;
    for (size_t k = 0; k < len; k++) h = (h ^ ((const unsigned char *)p)[k]) * 1099511628211ULL;
    return h;
}

int main(int argc, char **argv) {
    if (argc != 3) return 2;
    int n = atoi(argv[1]), quota = atoi(argv[2]);
    unsigned char *late = calloc(n, 1);
    long long used = 0;
    for (int i = 0; i < n; i++) { // blocked: carried-variable
        used += mix(i) % 1000;
        if (used > quota) late[i] = 1;
    }
    printf("%016llx %lld\n", digest(late, n), used);
    free(late);
    return 0;
}
