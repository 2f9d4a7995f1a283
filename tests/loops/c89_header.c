/* The guard header compiles as C89.
// flags: -std=c89
*/
#include <stdio.h>

int a[1000], b[1000];

int main(int argc, char **argv) {
    int *to = argc > 3 ? a : b, *from = argc > 4 ? b : a, i;
    for (i = 0; i < 1000; i++) to[i] = from[i] + 1;
    printf("%d\n", b[5]);
    return 0;
}
