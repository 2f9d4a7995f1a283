// The counter stays within `int`, but the distance to its bound, plus the step, does not.
// run: 1000000
// run: 2000000000
#include <stdio.h>
#include <stdlib.h>

int main(int argc, char **argv) {
    int limit = atoi(argv[1]);
    unsigned across = 0, coarse = 0;
    for (int i = -limit; i < limit; i += 1000) across += i / 1000 + 7;
    for (int i = 0; i < limit; i += 500000000) coarse += i + 1;
    printf("%u %u\n", across, coarse);
}
