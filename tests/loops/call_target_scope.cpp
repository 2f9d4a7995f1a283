// run:
// run: stateful
#include <cstdio>

int state, out[100];
namespace pure { int step(int x) { return x * x; } }
int step(int x) { return state = state / 2 + x; }

static void apply(int (*function)(int), int n) {
    for (int i = 0; i < n; i++) // guarded
        out[i] = function(i);
}

int main(int argc, char **) {
    apply(argc > 1 ? step : pure::step, 100);
    for (int value : out)
        std::printf("%d\n", value);
}
