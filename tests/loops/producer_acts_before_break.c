// run: 700
#include <stdio.h>
#include <stdlib.h>
static unsigned chew(unsigned v) {
    for (int k = 0; k < 20000; k++)
        v = (v ^ v >> 5) * 31 + k;
    return v;
}
static void message(FILE *f) {
    char line[40];
    for (;;) { // blocked
        if (!fgets(line, sizeof line, f)) {
            puts("done");
            break;
        }
        unsigned y = chew(line[0]);
        printf("%u\n", y);
    }
}
static unsigned reset(int n) {
    unsigned total = 0;
    for (int i = 0; i < n; i++) { // blocked
        if (i == 600) {
            total = 0;
            break;
        }
        total += chew(i + 1);
    }
    return total;
}
int main(int argc, char **argv) {
    FILE *f = tmpfile();
    for (int i = 0; i < atoi(argv[1]); i++)
        fprintf(f, "%d\n", i);
    rewind(f);
    printf("%u\n", reset(atoi(argv[1])));
    message(f);
}
