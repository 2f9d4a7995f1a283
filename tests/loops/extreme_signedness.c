// A maximum whose comparison has another signedness than its variable.
#include <stdio.h>

unsigned u[1000];
int s[1000];

int main(void) {
    for (int i = 0; i < 1000; i++) {
        u[i] = i * 2654435761u;
        s[i] = i - 500;
    }
    int most = 0, best = 0, where = 0;
    for (int i = 0; i < 1000; i++)
        if (u[i] > most) most = u[i];
    for (int i = 0; i < 1000; i++)
        if (u[i] > best) {
            best = u[i];
            where = i;
        }
    unsigned least = 0;
    for (int i = 0; i < 1000; i++)
        if (s[i] < (int)least) least = s[i];
    printf("%d %d %d %u\n", most, best, where, least);
}
