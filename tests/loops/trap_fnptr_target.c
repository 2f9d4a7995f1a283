// The function pointer targets a pure function in the first run and one that carries state from
// call to call in the second.
// run: 20000 0
// run: 20000 1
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

static u64 previous;
static u64 block_mode(u64 x) { return mix(x); }
static u64 chain_mode(u64 x) { return previous = mix(x ^ previous); }
static u64 (*const modes[])(u64) = {block_mode, chain_mode};

static void encrypt_all(u64 *data, int n, u64 (*cipher)(u64)) {
    for (int i = 0; i < n; i++) // guarded
        data[i] = cipher(data[i]);
}

int main(int argc, char **argv) {
    if (argc != 3) return 2;
    int n = atoi(argv[1]), mode = atoi(argv[2]);
    u64 *data = malloc(n * sizeof *data);
    for (int i = 0; i < n; i++) data[i] = 3 * i + 1;
    encrypt_all(data, n, modes[mode & 1]);
    printf("%016llx\n", digest(data, n * sizeof *data));
    free(data);
    return 0;
}
