// 64-bit counters that pass through zero, or that are compared as unsigned.
// run: 0 1000
// run: -5 1000
#include <stdio.h>
#include <stdlib.h>

int main(int argc, char **argv) {
    long first = atol(argv[1]);
    size_t n = atol(argv[2]);
    unsigned down = 0, up = 0, mixed = 0;
    for (size_t i = n - 1; i != (size_t)-1; i--) down += i;
    for (size_t i = first; i != n; i++) up += i;
    for (long i = first; i < n; i++) mixed += i;
    printf("%u %u %u\n", down, up, mixed);
}
