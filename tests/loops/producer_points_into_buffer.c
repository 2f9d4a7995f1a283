// run: 700
#include <stdio.h>
#include <stdlib.h>
static unsigned digest(const char *s) {
    unsigned h = 1;
    for (; *s; s++)
        for (int k = 0; k < 2000; k++)
            h = h * 31 + *s;
    return h;
}
int main(int argc, char **argv) {
    FILE *f = tmpfile();
    for (int i = 0; i < atoi(argv[1]); i++)
        fprintf(f, "%d\n", i);
    rewind(f);
    char buffer[40];
    unsigned sum = 0;
    for (;;) { // blocked
        char *line = fgets(buffer, sizeof buffer, f);
        if (!line)
            break;
        sum += digest(line);
    }
    printf("%u\n", sum);
}
