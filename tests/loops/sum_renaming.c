// A sum that the loop also turns into a string, or names through a second declaration.
#include <stdio.h>

#define PLUS_LENGTH(x) (x + (int)sizeof #x)

int a[1000], total;

int main(void) {
    int s = 0;
    for (int i = 0; i < 1000; i++) s = PLUS_LENGTH(s) - a[i];
    for (int i = 0; i < 1000; i++) {
        total += a[i] - 7;
        {
            extern int total;
            total += 3;
        }
    }
    printf("%d %d\n", s, total);
}
