// flags: -std=c++20
// run: 100 0
// run: 100 1
// run: 0 0
#include <array>
#include <cstdio>
#include <cstdlib>
#include <span>
#include <string>
#include <vector>

static void upper(std::string &to, const std::string &from) {
    for (std::size_t i = 0; i < from.size(); i++) // guarded
        to[i] = from[i] - 32;
}

static void shift(std::span<int> to, std::span<const int> from) {
    for (std::size_t i = 0; i < to.size(); i++) // guarded
        to[i] = from[i] + 1;
}

static void smooth(std::vector<int> &to, const std::vector<int> &from) {
    for (std::size_t i = 1; i < from.size(); i++) // guarded
        to[i] = from[i] + from[i - 1];
}

int main(int, char **argv) {
    int n = std::atoi(argv[1]), is_shared = std::atoi(argv[2]);
    std::string text(n, 'q'), other(n, ' ');
    std::vector<int> a(n + 1, 1), b(n + 1, 2);
    std::vector<std::vector<int>> rows(n, std::vector<int>(3));
    std::array<unsigned char, 101> bytes{};
    upper(is_shared ? text : other, text);
    shift(std::span(is_shared ? a : b).subspan(1), a);
    smooth(is_shared ? a : b, a);
    for (int i = 0; i < n; i++) // proven
        for (int j = 0; j < 3; j++)
            rows[i][j] = a[i] + j;
    for (int i = 0; i < n; i++) { // proven
        std::vector<int> own(rows[i]);
        bytes[i] = own[1] * 7;
    }
    bool has_odd = false;
    unsigned char largest = 0;
    for (int i = 0; i < n; i++) // proven
        has_odd |= bytes[i] % 2 == 1;
    for (int i = 0; i < n; i++) // proven
        if (bytes[i] > largest)
            largest = bytes[i];
    std::printf("%s %s %d %d %d %d\n", text.c_str(), other.c_str(), a[n], b[n], has_odd, largest);
}
