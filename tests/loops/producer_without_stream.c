// run: file
// run: none
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
static unsigned chew(unsigned v) {
    for (int k = 0; k < 20000; k++)
        v = (v ^ v >> 5) * 31 + k;
    return v;
}
static unsigned total(FILE *in, int n) {
    char line[32];
    unsigned sum = 0;
    line[0] = 'x';
    for (int i = 0; i < n; i++) { // blocked
        if (in && !fgets(line, sizeof line, in))
            break;
        sum += chew(line[0] + i);
    }
    return sum;
}
int main(int argc, char **argv) {
    FILE *in = argv[1][0] == 'f' ? tmpfile() : NULL;
    for (int i = 0; in && i < 700; i++)
        fprintf(in, "%d\n", i);
    if (in)
        rewind(in);
    printf("%u\n", total(in, 700));
}
