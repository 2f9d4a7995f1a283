// A header that is found through a relative path counts like any other.
// flags: -Iinclude -Wall -Werror
// rebuild: -DCHAINED
#include <lag.h>
#include <stdio.h>

int main(void) {
    static unsigned a[100];
    for (int i = 1; i < 100; i++) // proven
        a[i] += BEFORE(a, i) + i;
    add(a + 1, a, 99);
    printf("%u\n", a[99]);
}
