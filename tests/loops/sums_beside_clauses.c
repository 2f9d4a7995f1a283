// run: 64 1
// run: 64 3000
#include <stdio.h>
#include <stdlib.h>

int main(int argc, char **argv) {
    int n = atoi(argv[1]), m = atoi(argv[2]), last = 0;
    unsigned count = 0;
    double sum = 0;
    for (int i = 0; i < n; i++) { // proven
        count += i;
        for (int j = 0; j < m; j++)
            sum += 1.0 / (i + j + 1);
    }
    for (int i = 0; i < n; i++) { // proven
        last = i;
        for (int j = 0; j < m; j++)
            sum += 1.0 / (i + j + 1);
    }
    for (int i = 0; i < n; i++)sum -= 0.1 * i; // proven
    printf("%a %u %d\n", sum, count, last);
}
