// run: 1
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
static unsigned chew(unsigned v) {
    for (int k = 0; k < 20000; k++)
        v = (v ^ v >> 5) * 31 + k;
    return v;
}
int main(void) {
    unsigned sum = 0;
    while (1) { if (rand() % 1000 == 0) break; // blocked
        int r = rand();
        sum += chew(r);
    }
    printf("%u\n", sum);
}
