// analyze: --assume float-reorder
#include <stdio.h>

int main(void) {
    double sum = 1, product = 1;
    for (int i = 0; i < 40; i++) { // assumed
        sum += i * 0.5;
        product *= 2;
    }
    printf("%a %a\n", sum, product);
}
