// OpenMP counts a class iterator with `-` and `+=`, which the serial loop never calls.
#include <cstdio>

struct Even {
    int at;
    Even &operator++() { at += 2; return *this; }
    bool operator!=(const Even &other) const { return at != other.at; }
    long operator-(const Even &other) const { return at - other.at; }
    Even &operator+=(long distance) { at += distance; return *this; }
    Even operator+(long distance) const { return {int(at + distance)}; }
};

int main() {
    unsigned sum = 0;
    Even end{2000};
    for (Even p = {0}; p != end; ++p) sum += p.at;
    std::printf("%u\n", sum);
}
