#include <iostream>

int out[100];

int main() {
    int word;
    std::cin.exceptions(std::ios::failbit);
    std::cin.setstate(std::ios::eofbit);
    try {
        for (int i = 0; i < 100; i++) { // blocked: stream
            out[i] = i * i;
            std::cin >> word;
        }
    } catch (...) {
        std::cout << out[1] << '\n';
    }
}
