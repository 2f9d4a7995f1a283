// The size of a copied structure depends on a macro.
// rebuild: -DWIDTH=8
#include <stdio.h>
#include <string.h>

#ifndef WIDTH
#define WIDTH 4
#endif

struct row { unsigned cell[WIDTH]; };
unsigned a[5000], b[5000];

int main(void) {
    for (int i = 0; i < 1000; i++) {
        struct row r = {{i + 1}};
        memcpy(a + 4 * i, &r, sizeof r);
    }
    for (int i = 0; i < 1000; i++) {
        struct row r = {{i + 1}};
        *(struct row *)(b + 4 * i) = r;
    }
    unsigned hash = 0;
    for (int i = 0; i < 5000; i++) hash = hash * 31 + a[i] + b[i];
    printf("%u\n", hash);
}
