// The guard header must not pull in the C library ahead of a feature macro.
static int twice(int x) { return 2 * x; }

#define _GNU_SOURCE
#include <stdio.h>
#include <string.h>

int a[1000], b[1000];

int main(int argc, char **argv) {
    int *to = argc > 3 ? a : b, *from = argc > 4 ? b : a;
    for (int i = 0; i < 1000; i++) to[i] = twice(from[i]);
    char text[99];
    printf("%zu\n", sizeof strerror_r(2, text, sizeof text));
}
