#include <stdio.h>
unsigned left[100], right[100];

__attribute__((noinline)) void fill(unsigned *to, unsigned x) {
    for (int i = 0; i < 100; i++) {
        for (int round = 0; round < 400000; round++)
            x = x * 31 ^ x >> 3;
        to[i] = x;
    }
}

__attribute__((noinline)) void save(const unsigned *from) {
    FILE *file = fopen("saved", "w");
    fwrite(from, sizeof *from, 100, file);
    fclose(file);
}

__attribute__((noinline)) void look(void) {
    FILE *file = fopen("saved", "r");
    fgetc(file);
    fclose(file);
}

int main(void) {
    fill(left, 1);
    fill(right, 2);
    save(left);
    look();
    for (int i = 0; i < 3; i++)
        printf("%d\n", i);
}
