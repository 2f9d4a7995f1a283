// run: 5000
// run: 200
// run: 201
// run: 202
// run: 203
#include <stdio.h>
#include <stdlib.h>
static unsigned chew(unsigned v) {
    for (int k = 0; k < 20000; k++)
        v = (v ^ v >> 5) * 31 + k;
    return v;
}
int main(int argc, char **argv) {
    unsigned bad = atoi(argv[1]);
    unsigned state = 1, total = 0;
    for (int i = 0; i < 1000; i++) { // blocked
        state = state * 3 + 1;
        unsigned seed = state;
        if (seed % 1009 == bad) {
            printf("bad item; total so far %u\n", total);
            exit(total % 100);
        }
        total += chew(seed);
    }
    printf("%u\n", total);
}
