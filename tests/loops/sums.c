// run: 100
// run: 1
// run: 0
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

struct statistics { long count; double mass; };
static double x[100], weights[8], out[100];

static void count(unsigned *bins, const unsigned char *data, int n) {
    for (int i = 0; i < n; i++) // proven
        bins[data[i]]++;
}

static long visits;
static unsigned by_kind[8];

static int visit(int i) {
    visits++;
    by_kind[i * i & 7] += i;
    return i / 2;
}

static void gather(struct statistics *all, int n) {
    for (int i = 0; i < n; i++) // proven
        all->count += i % 3;
    for (int i = 0; i < n; i++) // proven
        all->mass += x[i] / 3;
}

int main(int argc, char **argv) {
    int n = atoi(argv[1]);
    unsigned char data[100];
    unsigned *bins = calloc(256, sizeof *bins);
    struct statistics all = {1, 0.1};
    double rest = 0, reset = 0;
    float single = 0;
    for (int i = 0; i < 100; i++)
        x[i] = sin(i) * pow(10, i % 9), data[i] = i * i % 11;
    count(bins, data, n);
    gather(&all, n);
    for (int i = 0; i < n; i++) { // proven
        weights[data[i] & 7] += x[i];
        single += x[i];
    }
    for (int i = 0; i < n; i++) { // proven
        reset += x[i];
        out[i] = reset;
        reset = 0.0;
    }
    for (int i = 0; i < n; i++) { // proven
        double own = 0, *to = i % 3 ? &weights[i & 7] : &own;
        *to += x[i];
        out[i] += own;
    }
    for (int i = 0; i < n; i++) { // proven
        double *own = calloc(1, sizeof *own), *to = i % 3 ? &weights[i & 7] : own;
        *to += x[i];
        free(own);
    }
    for (int i = 0; i < n; i++) { // guarded
        weights[data[i] & 7] += x[i];
        out[i] += weights[data[i] & 7];
    }
    for (int round = 0; round < 2; round++)
        for (int i = 0; i < n; i++) // proven
            out[i] += visit(i);
    printf("%ld %u\n", visits, by_kind[4]);
    x[0] = NAN;
    for (int i = 0; i < n; i++) // proven
        rest -= x[i] * 2;
    printf("%u %ld %a %a %a %a %f\n", bins[4], all.count, all.mass, weights[1], single, out[9], rest);
}
