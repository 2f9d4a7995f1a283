// run: 600 0
// run: 600 1
// run: 1 0
// run: 0 0
#include <stdio.h>
#include <stdlib.h>

struct node { struct node *next; unsigned value, parts[4]; };
static unsigned out[600];

static unsigned work(unsigned x) {
    for (int k = 0; k < 50; k++)
        x = x * 2654435761u ^ x >> 7;
    return x;
}

static void walk(struct node *list, struct node *end) {
    unsigned sum = 0;
    struct node *p;
    for (p = list; p != end; p = p->next) { // guarded
        for (int j = 0; j < 4; j++)
            p->parts[j] += work(p->value + j);
        p->value = work(p->value);
    }
    for (struct node *q = list; q != end; q = q->next) // proven
        sum += work(q->parts[2]);
    p = list;
    while (p != end) { // guarded
        p->value = work(p->value);
        printf("%u\n", p->value);
        p = p->next;
    }
    for (p = list; p != end; p = p->next) // blocked
        if (p->next != end)
            p->next->value += p->value;
    for (p = list; p != end; p = p->next) // blocked
        if (p->next != end && p->value % 3 == 0)
            p->next = p->next->next;
    printf("%u %d\n", sum, p == end);
}

// In a ring, a batch meets a node again.
static void go_round(struct node *p, unsigned steps) {
    for (unsigned state = 1; p && state % 1009 != steps; p = p->next, state = state * 11 % 1009) { // guarded
        p->value = work(p->value + state);
        printf("%u\n", p->value);
    }
}

int main(int argc, char **argv) {
    int n = atoi(argv[1]);
    struct node *nodes = calloc(600, sizeof *nodes), *list = NULL;
    for (int i = 0; i < n; i++) {
        struct node *p = &nodes[i * 7 % 600];
        p->value = i, p->next = list, list = p;
    }
    walk(list, NULL);
    if (atoi(argv[2]))
        list->next->next->next = list;
    go_round(list, 5);
    for (int i = 0; i < 600; i++)
        printf("%u %u\n", nodes[i].value, out[i]);
}
