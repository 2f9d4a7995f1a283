// run: 2000
#include <stdio.h>
#include <stdlib.h>
static unsigned chew(unsigned v) {
    for (int k = 0; k < 20000; k++)
        v = (v ^ v >> 5) * 31 + k;
    return v;
}
int main(int argc, char **argv) {
    int n = atoi(argv[1]);
    unsigned *group = NULL, sum = 0;
    for (int i = 0; i < n; i++) {
        if (i % 8 == 0)
            group = calloc(1, sizeof *group);
        unsigned *own = group;
        *own += chew(i + 1);
        sum += chew(*own);
    }
    printf("%u\n", sum);
}
