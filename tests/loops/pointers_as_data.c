// Pointers that reach a loop as plain integers, as bytes, as text or through a file.
#include <stdio.h>
#include <string.h>

unsigned a[1001], b[1001], c[1001], d[1001], spare[1001];
long first[1], second[1];

static void as_long(void) {
    unsigned *to = a, *from = spare;
    memcpy(first, &to, sizeof to);
    second[0] = first[0];
    memcpy(&from, second, sizeof from);
    for (int i = 0; i < 1000; i++) a[i + 1] = from[i] + 1;
}

static void as_bytes(void) {
    unsigned *other = b, *from = spare;
    unsigned char *x = (unsigned char *)&from, *y = (unsigned char *)&other;
    for (size_t k = 0; k < sizeof from; k++) x[k] ^= y[k], y[k] ^= x[k], x[k] ^= y[k];
    for (int i = 0; i < 1000; i++) b[i + 1] = from[i] + 1;
}

static void as_text(void) {
    char text[40];
    void *parsed = spare;
    sprintf(text, "%p", (void *)c);
    sscanf(text, "%p", &parsed);
    unsigned *from = parsed;
    for (int i = 0; i < 1000; i++) c[i + 1] = from[i] + 1;
}

static void through_file(void) {
    unsigned *to = d, *from = spare;
    FILE *file = tmpfile();
    fwrite(&to, sizeof to, 1, file);
    rewind(file);
    if (fread(&from, sizeof from, 1, file) != 1) return;
    for (int i = 0; i < 1000; i++) d[i + 1] = from[i] + 1;
}

int main(void) {
    as_long();
    as_bytes();
    as_text();
    through_file();
    printf("%u %u %u %u\n", a[1000], b[1000], c[1000], d[1000]);
}
