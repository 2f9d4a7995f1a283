// The loop only reads the salt, but it is thread-local, so workers see its initial value instead
// of the one main sets in the second.
// run: 20000 1
// run: 20000 99
#include <stdio.h>
#include <stdlib.h>
typedef unsigned long long u64;

_Thread_local u64 salt = 1;

static u64 stir(u64 x) {
    u64 y = 0x1234567ULL;
    for (int r = 0; r < 5800; r++) { x += y; y = (y << 13 | y >> 51) ^ x; x = x << 7 | x >> 57; }
    return x ^ y;
}

static u64 digest(const void *p, size_t len) {
    u64 h = 1469598103934665603ULL;
    for (size_t k = 0; k < len; k++) h = (h ^ ((const unsigned char *)p)[k]) * 1099511628211ULL;
    return h;
}

static u64 token(int id) { return stir(id * salt); }

int main(int argc, char **argv) {
    if (argc != 3) return 2;
    int n = atoi(argv[1]), chosen_salt = atoi(argv[2]);
    u64 *out = malloc(n * sizeof *out);
    salt = chosen_salt;
    for (int i = 0; i < n; i++) // blocked: thread-local
        out[i] = token(i);
    printf("%016llx\n", digest(out, n * sizeof *out));
    free(out);
    return 0;
}
