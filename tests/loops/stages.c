// run: 300 -1
// run: 1 -1
// run: 0 -1
// run: 300 200
// run: 300 280
#include <stdio.h>
#include <stdlib.h>

static unsigned chew(unsigned value) {
    for (int k = 0; k < 200; k++)
        value = (value ^ value >> 5) * 31 + k;
    return value;
}

static void spread(unsigned *row, unsigned value) {
    for (int k = 0; k < 16; k++)
        row[k] = chew(value + k);
}

static unsigned checked(int i, int bad) {
    if (i == bad) {
        fprintf(stderr, "item %d is bad\n", i);
        exit(2);
    }
    return rand();
}

int main(int argc, char **argv) {
    int n = atoi(argv[1]), bad = atoi(argv[2]);
    unsigned state = 1, hash = 2, row[16], history[16] = {0}, *out = calloc(n + 1, sizeof *out);
    for (int i = 0; i < n; i++) { // proven
        int drawn = rand();
        unsigned chewed = chew(drawn);
        printf("%u\n", chewed);
    }
    for (int i = 0; i < n; i++) { // proven
        state = state * 1664525 + 1013904223;
        unsigned seed = state;
        spread(row, seed);
        for (int k = 0; k < 16; k++)
            row[k] = history[k] = history[k] * 3 + row[k];
        unsigned result = chew(row[3] + row[9]);
        hash = hash * 31 + result;
    }
    printf("%u %u\n", state, hash);
    for (int i = 0; i < n; i++) { // blocked
        unsigned seed = state = state * 5 + hash;
        unsigned result = chew(seed);
        hash += result;
    }
    for (int i = 0; i < n; i++) { // blocked
        unsigned seed = state = state * 5 + 1;
        if (chew(seed) % 3 == 0)
            continue;
        hash = hash * 31 + seed;
    }
    printf("%u %u\n", state, hash);
    for (int i = 0; i < n; i++) { // blocked
        unsigned seed = checked(i, bad + 50 * (bad > 0));
        unsigned result = chew(seed);
        printf("%u\n", result);
    }
    for (int i = 0; i < n; i++) { // proven
        unsigned seed = checked(i, bad);
        out[i] = chew(seed);
    }
    printf("%u\n", out[n / 2]);
}
