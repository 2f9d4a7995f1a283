// Counters that are narrower than their bounds, or compared with unsigned ones.
// run: 1000
#include <stdio.h>
#include <stdlib.h>

double a[2000];

int main(int argc, char **argv) {
    unsigned count = atoi(argv[1]);
    short few = count;
    size_t size = count;
    for (int i = 0; i < count; i++) a[i] += i;
    for (short i = 0; i < few; i++) a[i] += i;
    for (unsigned i = 0; i != count; i++) a[i] += i;
    printf("%g\n", a[size - 1]);
}
