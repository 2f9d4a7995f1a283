// std::map::operator[] only looks up in the first run, but in the second it inserts unknown words
// and changes the size that later iterations read.
// run: 20000 500
// run: 20000 520
#include <cstdio>
#include <cstdlib>
#include <map>
#include <vector>
using u64 = unsigned long long;

static u64 whiten(u64 x) {
    for (int r = 0; r < 2000; r++)
        x += (x * x | 5) ^ (x >> 33);
    return x;
}

static u64 digest(const void *p, size_t len) {
    u64 h = 1469598103934665603ULL;
    for (size_t k = 0; k < len; k++) h = (h ^ ((const unsigned char *)p)[k]) * 1099511628211ULL;
    return h;
}

int main(int argc, char **argv) {
    if (argc != 3) return 2;
    int n = atoi(argv[1]), vocabulary = atoi(argv[2]);
    std::map<int, u64> count;
    for (int w = 0; w < 500; w++) count[w] = w * w + 1;
    std::vector<u64> score(n);
    for (int i = 0; i < n; i++) { // blocked: unknown-call
        u64 seen = count[i / 7 % vocabulary];
        score[i] = whiten(seen * 1000 + i) / count.size();
    }
    printf("%016llx %zu\n", digest(score.data(), n * sizeof(u64)), count.size());
    return 0;
}
