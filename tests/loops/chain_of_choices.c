// A subscript that passes through many choices is judged in bounded time.
#include <stdio.h>

int a[1024];

int main(int argc, char **argv) {
    for (int i = 0; i < 1000; i++) {
        int x = i;
        x = x > 2 ? x - 2 : x + argc;
        x = x > 3 ? x - 3 : x + argc;
        x = x > 4 ? x - 4 : x + argc;
        x = x > 5 ? x - 5 : x + argc;
        x = x > 6 ? x - 6 : x + argc;
        x = x > 7 ? x - 7 : x + argc;
        x = x > 8 ? x - 8 : x + argc;
        x = x > 9 ? x - 9 : x + argc;
        x = x > 10 ? x - 10 : x + argc;
        x = x > 11 ? x - 11 : x + argc;
        x = x > 12 ? x - 12 : x + argc;
        x = x > 13 ? x - 13 : x + argc;
        x = x > 14 ? x - 14 : x + argc;
        x = x > 15 ? x - 15 : x + argc;
        x = x > 16 ? x - 16 : x + argc;
        x = x > 17 ? x - 17 : x + argc;
        x = x > 18 ? x - 18 : x + argc;
        x = x > 19 ? x - 19 : x + argc;
        x = x > 20 ? x - 20 : x + argc;
        x = x > 21 ? x - 21 : x + argc;
        x = x > 22 ? x - 22 : x + argc;
        x = x > 23 ? x - 23 : x + argc;
        x = x > 24 ? x - 24 : x + argc;
        x = x > 25 ? x - 25 : x + argc;
        a[x & 1023] = i;
    }
    printf("%d\n", a[0]);
}
