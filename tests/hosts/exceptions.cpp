// Is sampled while it throws, and works before and after main.
#include <cstdio>
#include <stdexcept>

extern "C" unsigned work();

static struct Lasting {
    Lasting() { std::printf("before %u\n", work()); }
    ~Lasting() { std::printf("after %u\n", work()); }
} lasting;

__attribute__((destructor(101))) static void last() { std::printf("last %u\n", work()); }

__attribute__((noinline)) static void fail(int depth)
{
    if (depth == 0)
        throw std::runtime_error("bottom");
    fail(depth - 1);
    std::puts("not reached");
}

int main()
{
    int caught = 0;
    for (int i = 0; i < 10000; i++) {
        try {
            fail(i % 8);
        } catch (const std::runtime_error &) {
            caught++;
        }
    }
    std::printf("%d\n", caught);
}
