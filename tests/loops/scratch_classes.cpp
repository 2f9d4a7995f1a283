// run: 100 0
// run: 100 1
// run: 0 0
#include <cstdio>
#include <cstdlib>
#include <vector>

static int length() { return 4 + (std::getenv("UNSET") != nullptr); }
static int *allocated = static_cast<int *>(std::malloc(sizeof(int) * length()));
int large[100000], out[100];

static int with_static(int i) {
    for (int j = 0; j < 4; j++)
        allocated[j] = i + j;
    return allocated[0] * allocated[3];
}

static void into_tail(std::vector<int> &t, int *to, int n) {
    for (int i = 0; i < n; i++) { // blocked: dependence
        for (int j = 0; j < 4; j++)
            t[j] = i + j;
        to[i] = t[0] * t[3];
    }
}

int main(int, char **argv) {
    int n = std::atoi(argv[1]);
    std::vector<int> t(4), both(104), result(n);
    t.reserve(50);
    for (int i = 0; i < n; i++) { // proven
        for (int j = 0; j < 4; j++)
            t[j] = i + j;
        result[i] = t[0] * t[3];
    }
    for (int i = 0; i < n; i++) { // blocked: dependence
        t[0] = i;
        out[i] = t[0] + t.capacity();
    }
    for (int i = 0; i < n; i++) // proven
        out[i] += with_static(i);
    for (int i = 0; i < n; i++) { // blocked
        ::large[0] = i;
        out[i] += large[0];
    }
    std::vector<unsigned> bins(16, 1), indices(n, 3);
    for (int i = 0; i < n; i++) // proven
        bins[indices[i]]++;
    into_tail(both, std::atoi(argv[2]) ? both.data() + 4 : result.data(), n);
    for (int i = 0; i < n; i++)
        std::printf("%u %d %d %d %d\n", bins[3], out[i], result[i], both[i], t[1]);
}
