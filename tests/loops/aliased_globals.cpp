#include <cstdio>

int bins[16], work[4], scalar, out[100];
int *const fixed = work;

static void put(int value, int *to = work) { to[0] = value; }

int main() {
    auto &counts = bins;
    int &temporary = scalar;
    for (int i = 0; i < 100; i++) // blocked
        counts[i * i % 16]++;
    for (int i = 0; i < 100; i++) { // blocked
        fixed[0] = i;
        out[i] += work[0];
    }
    for (int i = 0; i < 100; i++) { // blocked
        put(i);
        out[i] += work[0];
    }
    for (int i = 0; i < 100; i++) { // blocked
        temporary = i;
        out[i] += scalar;
    }
    std::printf("%d %d\n", bins[4], out[50]);
}
