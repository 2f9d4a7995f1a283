// run: 100
// run: 3
// run: 0
#include <stdio.h>
#include <stdlib.h>

static unsigned out[100], kept[100];

static unsigned work(unsigned x) {
    for (int k = 0; k < 300; k++)
        x = x * 2654435761u ^ x >> 7;
    return x;
}

static void clear(unsigned **place) { **place = 0; }

int main(int argc, char **argv) {
    int n = atoi(argv[1]), count = 0;
    unsigned hash = 0, s = 0;
    for (int i = 0; i < n; i++) { // proven
        unsigned x = work(i);
        printf("%d %u\n", i, x);
    }
    for (int i = 0; i < n; i++) { // proven
        unsigned x = work(i);
        hash = hash * 31 + x;
        if (x & 1)
            kept[count++] = x;
    }
    for (int i = 0; i < n; i++) { // proven
        char text[16];
        unsigned x = work(i);
        if (x % 3 == 0)
            continue;
        snprintf(text, sizeof text, "%x", x);
        puts(text);
    }
    for (int i = 0; i < n; i++) { // proven
        s += i % 7;
        unsigned s = work(i);
        printf("%u\n", s);
    }
    for (int i = 0; i < n; i++) { // proven
        unsigned *place __attribute__((cleanup(clear))) = &out[i];
        out[i] = work(i);
        printf("%u\n", out[i]);
    }
    for (int i = 0; i < n; i++) { // blocked
        unsigned x = work(i);
        if (x % 3 == 0)
            goto next;
        printf("%u\n", x);
    next:;
    }
    unsigned reset = 0;
    for (int i = 0; i < n; i++) { // proven
        reset += work(i);
        unsigned twice = 2 * reset;
        printf("%u\n", twice);
        reset = 0;
    }
    for (int i = 0; i < n; i++) { // proven
        i++;
        unsigned x = work(i);
        printf("%u\n", x);
    }
    for (int i = 0; i < n; i++) { // proven
        typedef char Row[i + 1];
        unsigned x = work(i);
        printf("%u %zu\n", x, sizeof(Row));
    }
    for (int i = 0; i < n; i++) { // proven
        printf("%d\n", i);
        out[i] = work(i);
    }
    printf("%u %u %d %u\n", hash, s, count, kept[5]);
}
