// run: /dev/null
// run: /dev/full
#include <stdio.h>
#include <stdlib.h>
static unsigned chew(unsigned v) {
    for (int k = 0; k < 20000; k++)
        v = (v ^ v >> 5) * 31 + k;
    return v;
}
int main(int argc, char **argv) {
    FILE *out = fopen(argv[1], "w");
    unsigned total = 0;
    for (int i = 0; i < 700; i++) { // blocked
        unsigned y = chew(i + 1);
        total += y;
        if (fprintf(out, "%200u\n", y) < 0) {
            fprintf(stdout, "failed; total %u\n", total);
            exit(2);
        }
    }
    printf("%u\n", total);
}
