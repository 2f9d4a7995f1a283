// Two names for one array.
#include <stdio.h>

unsigned table[1001];
extern unsigned other_name[1001] __attribute__((alias("table")));

int main(void) {
    for (int i = 0; i < 1000; i++) table[i + 1] = other_name[i] + 1; // blocked
    printf("%u\n", table[1000]);
}
