// The names in a guard mean the variables that the loop reads.
// run: 1
// run: 0
#include <cstdio>
#include <cstdlib>

unsigned a[1000], b[1000], c[1000], d[1000];
int stride;
namespace one { int step = 1; } namespace two { int step = 1; }

namespace inner {
int stride = 1;

void hidden_by_namespace() {
    for (int i = 0; i < 1000; i++) a[i * ::stride] = a[i * ::stride] * 3 + i;
}
}

void hidden_by_using() {
    using inner::stride;
    for (int i = 0; i < 1000; i++) b[i * ::stride] = b[i * ::stride] * 3 + i;
}

struct Base { int stride = 1; };
struct Derived : Base {
    void hidden_by_base() {
        for (int i = 0; i < 1000; i++) c[i * ::stride] = c[i * ::stride] * 3 + i;
    }
};

void declared_on_one_line() {
    for (int i = 0; i < 1000; i++) d[i * one::step] = d[i * one::step] * 3 + i;
}

int main(int, char **argv) {
    stride = one::step = std::atoi(argv[1]);
    inner::hidden_by_namespace();
    hidden_by_using();
    Derived().hidden_by_base();
    declared_on_one_line();
    std::printf("%u\n%u\n%u\n%u\n", a[0], b[0], c[0], d[0]);
}
