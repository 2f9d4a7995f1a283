// run: 200
// run: 0
#include <limits.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

static int a[200];
static double x[200];

static void add_to(unsigned *total, int amount) { *total += amount; }

int main(int argc, char **argv) {
    int n = atoi(argv[1]), count = 0, sum = -INT_MAX, least = INT_MAX, truncated = 0, where = -1;
    unsigned bits = 0, product = argc, by_callee = 0, mixed = 1;
    long wide = 0;
    double real = 0, largest = 0, zero = -1, best = 1e9;
    for (int i = 0; i < n; i++) { // proven
        a[i] = i == 0 || i == 1 ? INT_MAX : i * 7 % 13 - 6 - (i == 100) * 1000;
        x[i] = i == 150 ? NAN : i == 20 ? -0.0 : i == 180 ? 0.0 : -1.0 - i % 5;
    }
    a[1] -= 5000;
    for (int i = 0; i < n; i++) { // proven
        count += a[i] > 0;
        bits ^= a[i];
        product *= a[i] | 1;
        wide += a[i];
        add_to(&by_callee, a[i]);
        if (a[i] < least)
            least = a[i];
    }
    for (int i = 0; i < n; i++) // proven
        sum += a[i];
    for (int i = 2; i < n; i++) // blocked: carried-variable
        truncated += a[i] * 0.3;
    for (int i = 0; i < n; i++) // blocked: carried-variable
        mixed = mixed * 3 + a[i];
    for (int i = 0; i < n; i++) // proven
        real += a[i] * 0.1;
    for (int i = 0; i < n; i++) // proven
        if (fabs(x[i]) > largest)
            largest = fabs(x[i]);
    for (int i = 0; i < n; i++) // proven
        zero = x[i] > zero ? x[i] : zero;
    for (int i = 0; i < n; i++) // proven
        if (x[i] < best) {
            best = x[i];
            where = i;
        }
    int odd_most = -1, odd_where = -1;
    for (int i = 0; i < n; i++) // proven
        if (i % 2 && a[i] % 10 > odd_most) {
            odd_most = a[i] % 10;
            odd_where = i;
        }
    printf("%d %d\n", odd_most, odd_where);
    printf("%d %d %d %d %u %u %u %u %ld\n", count, sum, least, truncated, bits, product, by_callee, mixed, wide);
    for (int i = 0; i < n; i++) // blocked: carried-variable
        if (a[i] <= least) {
            least = a[i];
            count = i;
        }
    printf("%a %a %a %a %d %d\n", real, largest, zero, best, where, count);
}
