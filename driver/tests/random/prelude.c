#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct state { unsigned count; double mass; unsigned *work; };
#define PARAMETERS int n, int m, int s, unsigned *a, unsigned *b, double *x, double *y, \
    const int *at, const int *starts, unsigned **rows, unsigned *heap, struct state *st, unsigned *out

static unsigned words[2400], first[1200], second[1200], spare[64], table[40][12], kept[64], results[24], total;
static double reals[2400];
static int indices[64], offsets[64];
static unsigned *pointers[64];
static struct state state;
static volatile unsigned long hash; /* Keeps `absorb` serial: in order, it would wake a thread for each word. */

static unsigned mix(unsigned v) { return v * 2654435761u ^ v >> 7; }
static void put(unsigned *to, unsigned v) { *to = v; }
static void add(unsigned *to, unsigned v) { *to += v; }
static void fill(unsigned *to, int count, unsigned v) { for (int k = 0; k < count; k++) to[k] = v + k; }
static unsigned fold(const unsigned *from, int count) { unsigned v = 0; for (int k = 0; k < count; k++) v = v * 3 + from[k]; return v; }

static void absorb(const void *data, size_t size) {
    for (size_t k = 0; k < size / 4; k++) {
        unsigned word;
        memcpy(&word, (const char *)data + 4 * k, 4);
        hash = hash * 1000003 + word;
    }
}

static void run(const char *name, void (*program)(PARAMETERS)) {
    static const int lengths[] = {33, 0, 1, 2, 7, 20, 33, 12, 33, 5, 26, 33}, shifts[] = {600, 600, 0, 1, 0, -1, 0, 3, -600, 12, 33, 600};
    for (int input = 0; input < 12; input++) {
        for (int k = 0; k < 2400; k++) words[k] = mix(k + input), reals[k] = (int)(words[k] % 1001 - 500) / 7.0;
        memcpy(first, words, sizeof first), memcpy(second, words + 99, sizeof second), memcpy(table, words, sizeof table);
        memcpy(spare, words, sizeof spare), memcpy(kept, words + 5, sizeof kept), memset(results, 0, sizeof results);
        for (int k = 0; k < 64; k++) {
            indices[k] = input % 3 ? k * 7 % 64 : (int)(mix(k) % 20);
            offsets[k] = input % 4 == 3 ? k % 9 * 2 : k * 3 + k % 2;
            pointers[k] = second + (input % 2 ? indices[k] * 10 : k * (input + 2));
        }
        state.count = total = input, state.mass = 0.1, state.work = input % 5 == 4 ? words + 1200 : spare;
        program(lengths[input], (input * 5 + 6) % 10, (input + 3) % 6 - 2, words + 1200, words + 1200 + shifts[input], reals + 1200,
            reals + 1200 + shifts[(input + 5) % 12], indices, offsets, pointers, input == 7 ? words + 1203 : spare + 20, &state, results);
        hash = 0;
        absorb(words, sizeof words), absorb(reals, sizeof reals), absorb(first, sizeof first), absorb(second, sizeof second);
        absorb(spare, sizeof spare), absorb(table, sizeof table), absorb(kept, sizeof kept), absorb(results, sizeof results);
        printf("%s %d %lx %u %a %u\n", name, input, hash, state.count, state.mass, total);
    }
}
