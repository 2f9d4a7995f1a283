// run: 100 file
// run: 7 file
// run: 100 pipe
// run: 100 same
#define _POSIX_C_SOURCE 200809L
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static unsigned digest(const char *data, size_t size) {
    unsigned hash = 0;
    for (size_t k = 0; k < size; k++)
        hash = hash * 31 + data[k];
    return hash;
}

// The last block is digested with what the one before left in the buffer.
static void by_blocks(FILE *in, FILE *out, size_t size) {
    char *block = calloc(size, 1);
    size_t got;
    while ((got = fread(block, 1, size, in)) > 0) { // guarded
        unsigned hash = digest(block, size) + got;
        if (fwrite(&hash, 1, 2, out) != 2) {
            perror("write");
            exit(1);
        }
        fflush(out);
        printf("%u\n", hash);
    }
    free(block);
}

static void by_lines(FILE *in) {
    char line[80], kept[80], edited[80];
    unsigned sum = 0;
    const char *last = "";
    while (fgets(line, sizeof line, in)) // guarded
        sum += digest(line, strlen(line));
    fseek(in, 0, SEEK_SET);
    while (fgets(kept, sizeof kept, in)) // blocked
        last = kept + 1;
    fseek(in, 0, SEEK_SET);
    while (fgets(edited, sizeof edited, in)) { // blocked
        edited[70] += 1;
        sum += edited[0];
    }
    fseek(in, 0, SEEK_SET);
    while (fgets(line, sizeof line, in)) { // blocked
        sum += digest(line, 3);
        printf("%ld\n", ftell(in));
    }
    fseek(in, 0, SEEK_SET);
    char *heap = malloc(80), *alias = heap;
    while (fgets(heap, 80, in)) // blocked
        sum += heap[5] + alias[6];
    printf("%u %s\n", sum, last);
}

int main(int argc, char **argv) {
    FILE *text = fopen("text", "w");
    for (int i = 0; i < 900; i++)
        fprintf(text, "line %d\n", i * i);
    fclose(text);
    FILE *in = argv[2][0] == 'p' ? popen("cat text", "r") : fopen("text", "r");
    FILE *out = fopen(argv[2][0] == 's' ? "text" : "hashes", argv[2][0] == 's' ? "a" : "w");
    by_blocks(in, out, atoi(argv[1]));
    by_lines(fopen("text", "r"));
}
