// run: 3000
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
static unsigned chew(unsigned v) {
    for (int k = 0; k < 20000; k++)
        v = (v ^ v >> 5) * 31 + k;
    return v;
}
int main(int argc, char **argv) {
    int n = atoi(argv[1]);
    unsigned *table = NULL, sum = 0;
    for (int i = 0; i < n; i++) { // blocked
        free(table);
        table = calloc(64, sizeof *table);
        unsigned *own = table;
        own[i % 64] = chew(i + 1);
        sum += chew(own[i % 64] + own[0]);
    }
    printf("%u\n", sum);
}
