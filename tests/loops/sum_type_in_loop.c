// The type of a signed sum stays what it was wherever the loop asks for it.
#include <stdio.h>

int a[1000];

int main(void) {
    for (int i = 0; i < 1000; i++) a[i] = i - 600;
    int bytes = 0, halves = 0;
    for (int i = 0; i < 1000; i++) bytes += a[i] * (int)sizeof bytes;
    for (int i = 0; i < 1000; i++) {
        __typeof__(halves) term = a[i];
        halves += term / 2;
    }
    printf("%d %d\n", bytes, halves);
}
