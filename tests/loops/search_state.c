// run: 6
// run: 1
// run: 0
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>

static bool columns[16], rising[32], falling[32];
static long solutions;

static void queens(int n, int row) {
    if (row == n) {
        solutions++;
        return;
    }
    for (int c = 0; c < n; c++) { // proven
        if (columns[c] || rising[row + c] || falling[row - c + n])
            continue;
        columns[c] = rising[row + c] = falling[row - c + n] = true;
        queens(n, row + 1);
        columns[c] = rising[row + c] = falling[row - c + n] = false;
    }
}

static bool is_safe(const int *board, int row) {
    for (int k = 0; k < row; k++)
        if (board[k] == board[row] || abs(board[k] - board[row]) == row - k)
            return false;
    return true;
}

static void by_path(int *board, int n, int row, unsigned *found) {
    if (row == n) {
        ++*found;
        return;
    }
    for (int c = 0; c < n; c++) { // guarded
        board[row] = c;
        if (is_safe(board, row))
            by_path(board, n, row + 1, found);
    }
}

static void with_result(int n, int depth, unsigned *result) {
    unsigned below;
    *result = depth;
    for (int i = 0; i < n - depth; i++) { // guarded
        if (i != 2) {
            with_result(n, depth + 1, &below);
            *result += below * i;
        }
    }
}

static void sometimes_with_result(int n, int depth, unsigned *result) {
    unsigned below = 1, sum = 0;
    for (int i = 0; i < n - depth; i++) { // blocked
        sometimes_with_result(n - i % 2, depth + 1, &below);
        sum += below;
    }
    if (n % 2)
        *result = sum + depth;
}

static unsigned by_marks(char *used, int n, unsigned hash) {
    unsigned sum = hash;
    for (int i = 0; i < n; i++) { // guarded
        if (!used[i]) {
            used[i] = 1;
            sum += by_marks(used, n, hash * 7 + i);
            used[i] = 0;
        }
    }
    return sum;
}

struct tour { int order[12], length, size; };

static unsigned by_swaps(struct tour *tour, int n, int at) {
    unsigned sum = at == n ? tour->length * tour->order[0] : 0;
    for (int i = at; i < tour->size; i++) { // guarded
        int kept = tour->order[at];
        tour->order[at] = tour->order[i], tour->order[i] = kept;
        tour->length += i * at;
        sum += by_swaps(tour, n, at + 1);
        tour->length -= i * at;
        kept = tour->order[at];
        tour->order[at] = tour->order[i], tour->order[i] = kept;
    }
    return sum;
}

static int marks[16], trail[16], shown[16];

static unsigned clears_a_set_mark(int n, int depth) {
    unsigned sum = marks[0] + 2 * marks[1];
    for (int i = 0; i < n && depth < 3; i++) { // blocked
        marks[i] = 1;
        sum += clears_a_set_mark(n, depth + 1);
        marks[i] = 0;
    }
    return sum;
}

static unsigned looks_ahead(int n, int depth) {
    unsigned sum = trail[depth];
    for (int i = 0; i < 3 * (depth < n); i++) { // blocked
        trail[depth] = i;
        sum += looks_ahead(n, depth + 1);
    }
    return sum;
}

static unsigned leaves_its_path(int n, int depth) {
    unsigned sum = depth ? shown[depth - 1] : 0;
    for (int i = 0; i < 3 * (depth < n); i++) { // blocked
        shown[depth] = i;
        sum += leaves_its_path(n, depth + 1);
    }
    return sum;
}

int main(int argc, char **argv) {
    int n = atoi(argv[1]);
    unsigned found = 0;
    struct tour tour = {{3, 1, 4, 1, 5, 9, 2, 6}, 1, n};
    columns[5] = marks[1] = 1;
    queens(n, 0);
    by_path(malloc(n * sizeof(int)), n, 0, &found);
    printf("%ld %u %u %u\n", solutions, found, by_marks(calloc(n, 1), n, 1), by_swaps(&tour, n, 0));
    printf("%u %u %u\n", clears_a_set_mark(n, 0), looks_ahead(n, 0), leaves_its_path(n, 0));
    unsigned results[2] = {0};
    with_result(n, 0, results), sometimes_with_result(n | 1, 0, results + 1);
    printf("%d %u %u\n", shown[1], results[0], results[1]);
}
