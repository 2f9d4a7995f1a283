// run: 300000
// run: 1000
// run: 1
// run: 0
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void merge_sort(int *a, int *spare, int n) {
    if (n < 2)
        return;
    int half = n / 2, i = 0, j = half, k = 0;
    merge_sort(a, spare, half); // guarded
    merge_sort(a + half, spare + half, n - half);
    while (i < half && j < n)
        spare[k++] = a[j] < a[i] ? a[j++] : a[i++];
    while (i < half)
        spare[k++] = a[i++];
    memcpy(a, spare, k * sizeof *a);
}

static int partition(int *a, int low, int high) {
    int pivot = a[high], i = low - 1, t;
    for (int j = low; j < high; j++)
        if (a[j] < pivot) {
            i++;
            t = a[i], a[i] = a[j], a[j] = t;
        }
    a[high] = a[i + 1], a[i + 1] = pivot;
    return i + 1;
}

static void quicksort(int *a, int low, int high) {
    if (low < high) {
        int split = partition(a, low, high);
        quicksort(a, low, split - 1); // guarded
        quicksort(a, split + 1, high);
    }
}

// Each half also touches the element before it.
static void smear(unsigned *a, int low, int high) {
    if (high - low == 1) {
        for (int k = 0; k < 100; k++)
            a[low] = a[low] * 3 + a[low - 1];
    } else if (high > low) {
        smear(a, low, (low + high) / 2); // blocked: shared-memory
        smear(a, (low + high) / 2, high);
    }
}

static void share_middle(unsigned *a, int low, int high) {
    if (high - low < 2) {
        for (int k = 0; k < 100; k++)
            a[low] = a[low] * 3 + 1, a[high] ^= a[low];
        return;
    }
    share_middle(a, low, (low + high) / 2); // blocked: shared-memory
    share_middle(a, (low + high) / 2, high);
}

static long fibonacci(int n) {
    if (n < 2)
        return n;
    long a = fibonacci(n - 1); // proven
    long b = fibonacci(n - 2);
    return a ^ (b + n);
}

static unsigned cells[1 << 20], totals[1 << 20];
static void fold(int low, int high) {
    if (high - low < 2) {
        for (int k = 0; k < 100 && low < high; k++)
            cells[low] = cells[low] * 3 + low;
        return;
    }
    int middle = low + (high - low) / 2;
    fold(low, middle); // guarded
    fold(middle, high);
    totals[middle] = cells[low] ^= cells[high - 1];
}

static int *numbers(int n) {
    int *a = malloc((n + 2) * sizeof *a);
    for (int i = 0; i < n + 2; i++)
        a[i] = rand();
    return a;
}

static void show(const int *a, int n) {
    unsigned hash = 0;
    for (int i = 0; i < n; i++)
        hash = hash * 31 + a[i];
    printf("%u\n", hash);
}

int main(int argc, char **argv) {
    int n = atoi(argv[1]), *a = numbers(n), *b = numbers(n), *c = numbers(n);
    merge_sort(a, c, n), quicksort(b, 0, n - 1), smear((unsigned *)c, 1, n), share_middle((unsigned *)c, 0, n);
    fold(0, n), show((int *)totals, n);
    show(a, n), show(b, n), show(c, n);
    printf("%ld\n", fibonacci(n > 1000 ? 35 : n % 20));
}
