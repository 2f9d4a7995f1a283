// A subscript that passes through many divisions is judged in bounded time.
#include <stdio.h>

int a[1024];

int main(int argc, char **argv) {
    for (int i = 0; i < 1000; i++) {
        int x = i;
        x = x / 2 + x % 2;
        x = x / 2 + x % 3;
        x = x / 2 + x % 4;
        x = x / 2 + x % 5;
        x = x / 2 + x % 6;
        x = x / 2 + x % 7;
        x = x / 2 + x % 8;
        x = x / 2 + x % 9;
        x = x / 2 + x % 10;
        x = x / 2 + x % 11;
        x = x / 2 + x % 12;
        x = x / 2 + x % 13;
        x = x / 2 + x % 14;
        x = x / 2 + x % 15;
        x = x / 2 + x % 16;
        x = x / 2 + x % 17;
        x = x / 2 + x % 18;
        x = x / 2 + x % 19;
        x = x / 2 + x % 20;
        x = x / 2 + x % 21;
        x = x / 2 + x % 22;
        x = x / 2 + x % 23;
        x = x / 2 + x % 24;
        x = x / 2 + x % 25;
        a[x & 1023] = i;
    }
    printf("%d\n", a[0]);
}
