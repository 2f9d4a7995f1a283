// All work is in a standard thread, and another is still running when the program ends.
#include <cstdio>
#include <thread>

extern "C" unsigned work();

int main()
{
    std::thread([] {
        for (volatile int forever = 1; forever;) {}
    }).detach();
    std::thread([] { std::printf("%u\n", work()); }).join();
}
