// A thread's own maximum takes updates that the serial loop skips, so they must not trap.
#include <stdio.h>

int value[1000], weight[1000];

int main(void) {
    for (int i = 0; i < 1000; i++) {
        value[i] = i == 0 ? 9 : 5;
        weight[i] = i == 0;
    }
    int best = 0, ratio = 0;
    for (int i = 0; i < 1000; i++)
        if (value[i] > best) {
            best = value[i];
            ratio = 100 / weight[i];
        }
    printf("%d\n", ratio);
}
