// `%m` prints the `errno` that an iteration set.
#include <errno.h>
#include <math.h>
#include <stdio.h>

double a[1000];

int main(void) {
    errno = 0;
    for (int i = 0; i < 1000; i++) a[i] = sqrt(500.0 - i);
    printf("%m\n");
}
