#include <iostream>

struct Counter : std::streambuf {
    int count = 0;
    int overflow(int c) override { return count++, c; }
};
int out[100];

int main() {
    Counter counter;
    std::ostream stream(&counter);
    for (int i = 0; i < 100; i++) { // blocked: stream
        out[i] = counter.count;
        stream << i;
    }
    std::cout << out[50] << '\n';
}
