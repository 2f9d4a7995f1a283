// encode() lives in another file and numbers escaped symbols with a static counter, a path that
// only the second run reaches.
// run: 20000 200
// run: 20000 256
#include <stdio.h>
#include <stdlib.h>
typedef unsigned long long u64;

u64 encode(unsigned symbol, u64 position);

static u64 digest(const void *p, size_t len) {
    u64 h = 1469598103934665603ULL;
    for (size_t k = 0; k < len; k++) h = (h ^ ((const unsigned char *)p)[k]) * 1099511628211ULL;
    return h;
}

int main(int argc, char **argv) {
    if (argc != 3) return 2;
    int n = atoi(argv[1]), alphabet = atoi(argv[2]);
    u64 *code = malloc(n * sizeof *code);
    for (int i = 0; i < n; i++) // blocked: dependence
        code[i] = encode(i * 7 % alphabet, i);
    printf("%016llx\n", digest(code, n * sizeof *code));
    free(code);
    return 0;
}
