// run: 700
// run: 1
// run: 0
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static unsigned digest(const char *text, size_t length) {
    unsigned hash = 1;
    for (size_t k = 0; k < length; k++)
        hash = hash * 31 + text[k];
    return hash;
}

static int read_record(FILE *in, char *record, size_t *length) {
    *length = fread(record, 1, 24, in);
    return *length > 0;
}

static void from_stream(FILE *in) {
    char buffer[40];
    unsigned sum = 0;
    rewind(in);
    for (;;) { // guarded
        size_t got = fread(buffer, 1, sizeof buffer, in);
        if (got == 0)
            break;
        printf("%u\n", digest(buffer, got));
    }
    rewind(in);
    while (!feof(in)) { // guarded
        if (!fgets(buffer, sizeof buffer, in))
            break;
        if (buffer[0] == '1')
            continue;
        buffer[strcspn(buffer, "\n")] = 0;
        if (strcmp(buffer, "600 x") == 0)
            break;
        sum += digest(buffer, strlen(buffer));
    }
    printf("%u %ld\n", sum, ftell(in));
    rewind(in);
    while (1) { // guarded
        size_t length;
        if (!read_record(in, buffer, &length))
            break;
        sum ^= digest(buffer, length);
    }
    rewind(in);
    for (;;) { // blocked
        if (!fgets(buffer, sizeof buffer, in) || sum % 97 == 0)
            break;
        sum += digest(buffer, 2);
    }
    printf("%u %ld\n", sum, ftell(in));
}

struct sink { FILE *file; size_t bytes; };

static void to_sink(FILE *in, struct sink *sink) {
    char line[40];
    rewind(in);
    while (fgets(line, sizeof line, in)) { // guarded
        unsigned hash = digest(line, 3);
        sink->bytes += fwrite(&hash, sizeof hash, 1, sink->file);
    }
}

static int up_to_a_mark(const char *text, unsigned *restrict out, int n) {
    int i;
    for (i = 0; i < n; i++) { // proven
        if (text[i] == '!')
            break;
        out[i] = digest(text, i);
    }
    for (int k = 1; k < n; k++) { // blocked
        if (out[k - 1] % 50 == 7)
            break;
        out[k] += digest(text, k);
    }
    return i;
}

int main(int argc, char **argv) {
    int n = atoi(argv[1]);
    FILE *in = tmpfile();
    char *text = calloc(n + 1, 1);
    unsigned *out = calloc(n + 1, sizeof *out);
    for (int i = 0; i < n; i++)
        fprintf(in, "%d x\n", i), text[i] = i == 650 ? '!' : 'a' + i % 7;
    struct sink sink = {tmpfile(), 0};
    from_stream(in), to_sink(in, &sink);
    rewind(sink.file), printf("%zu %d\n", sink.bytes, getc(sink.file));
    int end = up_to_a_mark(text, out, n);
    printf("%d %u\n", end, digest((char *)out, 4 * n));
}
