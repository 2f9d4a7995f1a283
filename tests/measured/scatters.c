#include <stdlib.h>
int bins[50], moved[1000];

__attribute__((noinline)) void count(int key) {
    bins[key % 50] += key;
}

int main(int argc, char **argv) {
    /* Iterations 50 apart share a bin. */
    for (int i = 0; i < 30000000; i++)
        count(i);

    for (int round = 0; round < 30000; round++) {
        /* Each iteration has a cell of its own. */
        for (int i = 0; i < 1000; i++)
            moved[i * (argc + 6) % 1000] += round;
    }

    /* Each iteration has a block of its own, at the same address. */
    for (int i = 0; i < 3000000; i++) {
        volatile int *own = malloc(64);
        own[argc % 16] = i;
        free((void *)own);
    }
    return !argv;
}
