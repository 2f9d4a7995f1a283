// run: 100 200
// run: 100 0
// run: 100 1
// run: 100 -99
// run: 0 5
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct mask { int *bits; };
struct image { int size, has_mask; int *pixels; struct mask *mask; };
static int arena[2000];

static void copy(int *to, const int *from, int n) {
    for (int i = 0; i < n; i++) // guarded
        to[i] = from[i] * 3 + 1;
}

static void smooth(int *to, const int *from, int n) {
    for (int i = 1; i < n - 1; i++) // guarded
        to[i] = from[i - 1] + from[i + 1];
}

static void rows(int *to, const int *from, int n) {
    for (int i = 0; i < n / 4; i++) // guarded
        memmove(to + 4 * i, from + 4 * i, 4 * sizeof(int));
}

static void gather(int *to, const int *from, const int *index, int n) {
    for (int i = 0; i < n; i++) // blocked: dependence
        to[i] += from[index[i]];
}

static void until(int *to, const int *count) {
    for (int i = 0; i < *count; i++) // guarded
        to[i] = 9;
}

static void masked(struct image *image) {
    for (int i = 0; i < image->size; i++) // guarded
        if (image->has_mask)
            image->pixels[i] += image->mask->bits[i];
}

int main(int argc, char **argv) {
    int n = atoi(argv[1]), *a = arena + 500, *b = a + atoi(argv[2]);
    int index[100] = {3, 1, 2};
    struct mask mask = {b};
    struct image image = {n, n > 0 && a != b, a, a != b ? &mask : (struct mask *)8};
    unsigned hash = argc;
    copy(a, b, n);
    smooth(b, a, n);
    rows(a, b, n);
    gather(a, b, index, n);
    masked(&image);
    *b = n;
    until(a, b);
    for (int i = 0; i < 2000; i++)
        hash = hash * 31 + arena[i];
    printf("%u\n", hash);
}
