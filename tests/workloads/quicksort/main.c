/* Sorts readings in place, around the median of three. */
#include <stdio.h>
#include <stdlib.h>

static void swap(double *a, double *b)
{
    double kept = *a;
    *a = *b;
    *b = kept;
}

static long partition(double *values, long low, long high)
{
    long middle = low + (high - low) / 2;
    if (values[middle] < values[low])
        swap(&values[middle], &values[low]);
    if (values[high] < values[low])
        swap(&values[high], &values[low]);
    if (values[middle] < values[high])
        swap(&values[middle], &values[high]);

    double pivot = values[high];
    long boundary = low;
    for (long i = low; i < high; i++)
        if (values[i] < pivot)
            swap(&values[i], &values[boundary++]);
    swap(&values[boundary], &values[high]);
    return boundary;
}

static void quicksort(double *values, long low, long high)
{
    if (low >= high)
        return;
    long split = partition(values, low, high);
    quicksort(values, low, split - 1);
    quicksort(values, split + 1, high);
}

int main(int argc, char **argv)
{
    long count = argc > 1 ? atol(argv[1]) : 1000;
    double *values = malloc(count * sizeof *values), moment = 0;
    unsigned long state = 7;
    for (long i = 0; i < count; i++) {
        state = state * 6364136223846793005UL + 1442695040888963407UL;
        values[i] = (double)(state >> 11) / (1UL << 53);
    }
    quicksort(values, 0, count - 1);
    for (long i = 0; i < count; i++)
        moment += values[i] * (double)(i % 1000);
    printf("%.17g\n", moment);
    free(values);
    return 0;
}
