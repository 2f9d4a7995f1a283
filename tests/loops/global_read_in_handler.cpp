// A global temporary that a `catch` in the caller reads.
#include <cstdio>

int a[1000], last;

static void fill_and_throw() {
    for (int i = 0; i < 1000; i++) {
        last = 2 * i;
        a[i] = last;
    }
    throw 1;
}

int main() {
    try {
        fill_and_throw();
    } catch (int) {
        std::printf("%d\n", last);
    }
}
