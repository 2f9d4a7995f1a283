// An exception cannot leave a parallel region, even one that `if(0)` gives a single thread.
// run: 0
// run: 1
#include <cstdio>
#include <cstdlib>
#include <locale>

int a[1000];

int main(int, char **argv) {
    int checks = std::atoi(argv[1]);
    try {
        for (int i = 0; i < 1000; i++) {
            if (checks) std::locale missing("no such locale");
            a[i] = i;
        }
    } catch (...) {
        std::puts("caught");
    }
    std::printf("%d\n", a[999]);
}
