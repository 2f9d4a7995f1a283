/* Sorts keys by merging. A long merge is split around the median of one side. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static long first_not_below(const unsigned *keys, long count, unsigned key)
{
    long low = 0, high = count;
    while (low < high) {
        long middle = low + (high - low) / 2;
        if (keys[middle] < key)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static void merge(const unsigned *a, long a_count, const unsigned *b, long b_count, unsigned *out)
{
    if (a_count < 2 || a_count + b_count < 4096) {
        long i = 0, j = 0, k = 0;
        while (i < a_count && j < b_count)
            out[k++] = b[j] < a[i] ? b[j++] : a[i++];
        while (i < a_count)
            out[k++] = a[i++];
        while (j < b_count)
            out[k++] = b[j++];
        return;
    }
    long a_split = a_count / 2;
    long b_split = first_not_below(b, b_count, a[a_split]);
    merge(a, a_split, b, b_split, out);
    merge(a + a_split, a_count - a_split, b + b_split, b_count - b_split, out + a_split + b_split);
}

static void sort(unsigned *keys, unsigned *spare, long count)
{
    if (count < 2)
        return;
    long half = count / 2;
    sort(keys, spare, half);
    sort(keys + half, spare + half, count - half);
    merge(keys, half, keys + half, count - half, spare);
    memcpy(keys, spare, count * sizeof *keys);
}

int main(int argc, char **argv)
{
    long count = argc > 1 ? atol(argv[1]) : 1000;
    unsigned *keys = malloc(count * sizeof *keys), *spare = malloc(count * sizeof *spare);
    unsigned state = 1, hash = 0;
    for (long i = 0; i < count; i++)
        keys[i] = state = state * 1664525 + 1013904223;
    sort(keys, spare, count);
    for (long i = 0; i < count; i++)
        hash = hash * 31 + keys[i];
    printf("%08x\n", hash);
    free(keys);
    free(spare);
    return 0;
}
