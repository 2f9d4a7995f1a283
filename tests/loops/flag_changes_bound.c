// A call behind a flag changes the loop's bound.
// run: 0
// run: 1
#include <stdio.h>
#include <stdlib.h>

int a[1000], n = 1000;

int main(int argc, char **argv) {
    int asks = atoi(argv[1]);
    for (int i = 0; i < n; i++) {
        if (asks) sscanf("7", "%d", &n);
        a[i] = 1;
    }
    printf("%d\n", a[999]);
}
