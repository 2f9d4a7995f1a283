// A signed sum keeps its type where that selects an overload.
#include <cstdio>

static int combine(int sum, int term) { return sum + term; }
unsigned long long combine(unsigned long long hash, int term) { return hash ^ term; }

int a[1000];

int main() {
    for (int i = 0; i < 1000; i++) a[i] = i - 600;
    int sum = 0;
    for (int i = 0; i < 1000; i++) sum = combine(sum, a[i]);
    std::printf("%d\n", sum);
}
