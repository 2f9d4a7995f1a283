#include <stdio.h>

int main(int argc, char **argv) {
    flockfile(stdout);
    for (int i = 0; i < 100; i++) { // blocked: stream
        int x = i * argc;
        printf("%d\n", x);
    }
    funlockfile(stdout);
}
