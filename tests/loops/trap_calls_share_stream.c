// The two calls touch no common program memory, but in the second both write to the same FILE, so
// their lines interleave.
// run: 10000 0
// run: 10000 1
#include <stdio.h>
#include <stdlib.h>
typedef unsigned long long u64;

static u64 whiten(u64 x) {
    for (int r = 0; r < 2000; r++)
        x += (x * x | 5) ^ (x >> 33);
    return x;
}

static void report(FILE *to, u64 seed, int n) {
    for (int i = 0; i < n; i++) { // blocked: stream
        seed = whiten(seed + i);
        if (i % 100 == 0) fprintf(to, "%d %llx\n", i, seed);
    }
}

static u64 digest_stream(FILE *f) {
    u64 h = 1469598103934665603ULL;
    rewind(f);
    for (int c; (c = fgetc(f)) != EOF;) h = (h ^ (unsigned)c) * 1099511628211ULL;
    return h;
}

int main(int argc, char **argv) {
    if (argc != 3) return 2;
    int n = atoi(argv[1]), merged = atoi(argv[2]);
    FILE *first = tmpfile(), *second = merged ? first : tmpfile();
    if (!first || !second) return 1;
    report(first, 1, n);
    report(second, 2, n);
    printf("%016llx\n", digest_stream(first));
    printf("%016llx\n", digest_stream(second));
    if (second != first) fclose(second);
    fclose(first);
    return 0;
}
