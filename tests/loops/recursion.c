// run: 7
// run: 1
// run: 0
#include <stdio.h>
#include <stdlib.h>

struct tally { unsigned long leaves; unsigned score; int depth; };

unsigned queens(int n, int row, unsigned straight, unsigned left, unsigned right) {
    unsigned count = row == n;
    for (int column = 0; column < n; column++) // proven
        if (!((straight | left | right) >> column & 1))
            count += queens(n, row + 1, straight | 1u << column, (left | 1u << column) << 1, (right | 1u << column) >> 1);
    return count;
}

/* A comment that stays

   with its function. */
static struct tally explore(int depth, unsigned score) {
    struct tally all = {depth == 0, score, depth};
    for (int i = 0; i < depth; i++) { // proven
        struct tally part = explore(all.depth - 1, score * 3 + i);
        all.leaves += part.leaves;
        all.score += part.score;
    }
    return all;
}

static unsigned with_static(int depth) {
    static const unsigned weights[3] = {1, 2, 3};
    unsigned sum = weights[depth % 3];
    for (int i = 0; i < depth; i++) // blocked: remedy
        sum += with_static(depth - 1);
    return sum;
}

static unsigned board[8];
static unsigned with_shared_board(int n, int row) {
    unsigned sum = row == n ? board[0] * board[row / 2] : 0;
    for (int i = 0; i < 3 * (row < n); i++) { // blocked
        board[row] = i;
        sum += with_shared_board(n, row + 1);
    }
    return sum;
}

static unsigned odd(int depth);
static unsigned even(int depth) {
    unsigned sum = 1;
    for (int i = 0; i < depth; i++) // blocked: remedy
        sum += odd(depth - 1);
    return sum;
}
static unsigned odd(int depth) { return depth > 1 ? even(depth - 1) + even(depth - 2) : 2; }

int main(int argc, char **argv) {
    int n = atoi(argv[1]);
    struct tally all = explore(n, 1);
    printf("%u %lu %u %d\n", queens(n, 0, 0, 0, 0), all.leaves, all.score, all.depth);
    printf("%u %u %u\n", with_static(n), with_shared_board(n, 0), even(n));
}
