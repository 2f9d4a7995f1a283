// The two calls update different fields, but in the second they belong to one struct, where
// adjacent bit-fields share a memory location.
// run: 60000 1
// run: 150000 0
#include <stdio.h>
#include <stdlib.h>
typedef unsigned long long u64;

struct check { unsigned low : 13, high : 19; char pad[124]; };

static void fold_low(struct check *c, const unsigned char *text, int n) {
    for (int pass = 0; pass < 610; pass++) // blocked: dependence
        for (int i = 0; i < n; i++) c->low = c->low * 5u + text[i] + pass; // blocked: dependence
}

static void fold_high(struct check *c, const unsigned char *text, int n) {
    for (int pass = 0; pass < 610; pass++) // blocked: dependence
        for (int i = 0; i < n; i++) c->high = c->high * 9u + text[i] + pass; // blocked: dependence
}

void fold_both(struct check *a, struct check *b, const unsigned char *text, int n) {
    fold_low(a, text, n);
    fold_high(b, text, n);
}

int main(int argc, char **argv) {
    if (argc != 3) return 2;
    int n = atoi(argv[1]), second = atoi(argv[2]);
    struct check *c = calloc(2, sizeof *c);
    unsigned char *text = malloc(n);
    for (int i = 0; i < n; i++) text[i] = (unsigned char)(i % 251 * (i % 13));
    fold_both(&c[0], &c[second & 1], text, n);
    for (int k = 0; k < 2; k++) printf("%04x %05x\n", (unsigned)c[k].low, (unsigned)c[k].high);
    free(c);
    free(text);
    return 0;
}
