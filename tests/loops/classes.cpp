// run: 60
// run: 0
#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <stdexcept>
#include <vector>

struct Shape {
    virtual ~Shape() = default;
    virtual int area(int scale) const = 0;
};
struct Square : Shape {
    int area(int scale) const override { return scale * scale; }
};

class Grid {
public:
    explicit Grid(int n) : side_(n), cells_(n * n, 1) {}
    void add(const Grid &other) {
        for (std::size_t i = 0; i < cells_.size(); ++i) // proven
            cells_[i] += other.cells_[i] + side_;
    }
    int &at(int row, int column) { return cells_[row * side_ + column]; }
    void ramp() {
        for (int row = 0; row < side_; ++row) // proven
            for (int column = 0; column < side_; ++column)
                at(row, column) += row;
    }
    int side_;
    std::vector<int> cells_;
};

template <class T> void twice(std::vector<T> &values) {
    for (T &value : values) // proven
        value += value;
}

int main(int, char **argv) {
    const int n = std::atoi(argv[1]);
    std::vector<int> a(n, 1), grown;
    std::vector<double> b(n, 0.5);
    Square square;
    const Shape &shape = square;
    int largest = 0;
    for (int i = 0; i < n; ++i) // proven
        a[i] += shape.area(i);
    for (auto it = a.begin(); it != a.end(); ++it) // proven
        *it %= 17;
    for (int value : a) // proven
        largest = std::max(largest, value);
    for (int i = 0; i < n; ++i) { // proven
        std::vector<int> own(i + 1, 2);
        a[i] += own[i];
    }
    for (int i = 0; i < n; ++i) // blocked
        grown.push_back(a[i]);
    for (int i = 0; i < n; ++i) { // assumed
        if (a[i] < 0)
            throw std::runtime_error("negative");
        a[i] += 1;
    }
    twice(a);
    twice(b);
    Grid first(n), second(n);
    first.ramp();
    first.add(second);
    first.add(first);
    unsigned hash = largest;
    for (int i = 0; i < n; ++i)
        hash = hash * 31 + a[i] + unsigned(b[i]) + grown[i] + first.at(i, i);
    std::printf("%u\n", hash);
}
