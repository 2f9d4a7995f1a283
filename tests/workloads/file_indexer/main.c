/* Counts in how many documents each word stands. */
#include <stdio.h>
#include <stdlib.h>

enum { SHELF = 16, DOCUMENT_BYTES = 60000, SLOTS = 1 << 14 };

struct entry {
    unsigned word, documents, last_document;
};

static char *read_file(const char *path, size_t *length)
{
    FILE *file = fopen(path, "rb");
    if (!file) {
        perror(path);
        exit(1);
    }
    char *text = malloc(DOCUMENT_BYTES);
    *length = fread(text, 1, DOCUMENT_BYTES, file);
    fclose(file);
    return text;
}

/* Returns the number of distinct words, as hashes that leave out a final `s`. */
static size_t tokenise(const char *text, size_t length, unsigned *words)
{
    unsigned *seen = calloc(SLOTS, sizeof *seen), word = 0, stem = 0;
    size_t count = 0;
    for (size_t i = 0; i < length && count < SLOTS / 2; i++) {
        char letter = text[i] | 32;
        if (letter >= 'a' && letter <= 'z') {
            word = (word ^ (unsigned)letter) * 16777619;
            stem = letter == 's' ? stem : word;
        } else if (stem) {
            unsigned slot = stem % SLOTS;
            while (seen[slot] && seen[slot] != stem)
                slot = (slot + 1) % SLOTS;
            if (!seen[slot])
                words[count++] = seen[slot] = stem;
            word = stem = 0;
        }
    }
    free(seen);
    return count;
}

static void merge(struct entry *index, const unsigned *words, size_t count, unsigned document)
{
    for (size_t i = 0; i < count; i++) {
        unsigned slot = words[i] % SLOTS;
        while (index[slot].word && index[slot].word != words[i])
            slot = (slot + 1) % SLOTS;
        index[slot].word = words[i];
        index[slot].documents++;
        index[slot].last_document = document;
    }
}

static void write_document(const char *path, unsigned state)
{
    FILE *file = fopen(path, "wb");
    for (long bytes = 0; file && bytes < DOCUMENT_BYTES - 16;) {
        state = state * 1664525 + 1013904223;
        unsigned rank = (state >> 8) % 2000 * ((state >> 20) % 64) / 64;
        for (unsigned code = rank * 2654435761u >> rank % 24; code; code /= 26, bytes++)
            fputc('a' + code % 26, file);
        bytes += fputc(' ', file) != EOF;
    }
    if (!file || fclose(file))
        exit(1);
}

int main(int argc, char **argv)
{
    static char paths[SHELF][16];
    int documents = argc > 1 ? atoi(argv[1]) : 10;
    struct entry *index = calloc(SLOTS, sizeof *index);
    unsigned hash = 0;
    for (int i = 0; i < SHELF; i++) {
        snprintf(paths[i], sizeof paths[i], "document%d.txt", i);
        write_document(paths[i], i);
    }

    for (int document = 0; document < documents; document++) {
        size_t length;
        char *text = read_file(paths[document % SHELF], &length);
        unsigned *words = malloc(SLOTS * sizeof *words);
        size_t count = tokenise(text, length, words);
        merge(index, words, count, document);
        free(words);
        free(text);
    }

    for (int slot = 0; slot < SLOTS; slot++)
        hash = hash * 31 + index[slot].word + index[slot].documents * index[slot].last_document;
    printf("%08x\n", hash);
    for (int i = 0; i < SHELF; i++)
        remove(paths[i]);
    free(index);
    return 0;
}
