#include <cstdio>
#include <cstring>
#include <vector>

int out[100];

int main(int argc, char **) {
    int array[4], scalar = 0, *heap = new int[4];
    unsigned sum = 0;
    std::vector<int> vector(4);
    char line[40];
    auto fill = [&](int i) { for (int j = 0; j < 4; j++) array[j] = i + j; };
    auto set = [&](int i) { scalar = i; };
    auto add = [&](int i) { sum += i; };
    auto fill_heap = [&](int i) { heap[0] = i; };
    auto fill_copy = [=](int i) { heap[0] = i; };
    auto fill_vector = [&](int i) { vector[0] = i; };
    auto length = [&] { return std::strlen(line); };
    for (int i = 0; i < 100; i++) {
        fill(i);
        out[i] += array[i & 3];
    }
    for (int i = 0; i < 100; i++) {
        set(i);
        out[i] += scalar;
    }
    for (int i = 0; i < 100; i++)
        add(out[i]);
    for (int i = 0; i < 100; i++) {
        fill_heap(i);
        out[i] += heap[0];
    }
    for (int i = 0; i < 100; i++) {
        fill_copy(i);
        out[i] += heap[0];
    }
    for (int i = 0; i < 100; i++) {
        fill_vector(i);
        out[i] += vector[0];
    }
    for (int i = 0; i < 100; i++) { // proven
        auto twice = [&] { return 2 * i + argc; };
        out[i] += twice();
    }
    std::FILE *text = std::tmpfile();
    for (int i = 0; i < 100; i++)
        std::fprintf(text, "%d\n", out[i]);
    std::rewind(text);
    while (std::fgets(line, sizeof line, text)) // blocked
        sum += length();
    std::printf("%u %d\n", sum, out[70]);
}
