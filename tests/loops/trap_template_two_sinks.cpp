// The template's loop is parallel with the sink that the first run uses, but the instantiation
// that the second run uses appends with push_back.
// run: 20000 0
// run: 20000 1
#include <cstdio>
#include <cstdlib>
#include <vector>
using u64 = unsigned long long;

static u64 mix(u64 x) {
    for (int r = 0; r < 2000; r++)
        x = (x ^ (x >> 29)) * 0x9fb21c651e98df25ULL + 11;
    return x;
}

static u64 digest(const void *p, size_t len) {
    u64 h = 1469598103934665603ULL;
    for (size_t k = 0; k < len; k++) h = (h ^ ((const unsigned char *)p)[k]) * 1099511628211ULL;
    return h;
}

struct Dense {
    std::vector<u64> &v;
    void put(int i, u64 x) { v[i] = x; }
};
struct Sparse {
    std::vector<u64> &v;
    void put(int, u64 x) { if (x % 3 == 0) v.push_back(x); }
};

template <class Sink> void generate(Sink sink, int n) {
    for (int i = 0; i < n; i++) // blocked: dependence
        sink.put(i, mix(i));
}

int main(int argc, char **argv) {
    if (argc != 3) return 2;
    int n = atoi(argv[1]), sparse = atoi(argv[2]);
    std::vector<u64> v(sparse ? 0 : n);
    v.reserve(n);
    if (sparse) generate(Sparse{v}, n);
    else generate(Dense{v}, n);
    printf("%016llx %zu\n", digest(v.data(), v.size() * sizeof(u64)), v.size());
    return 0;
}
