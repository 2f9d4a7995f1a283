// A loop that clang vectorises only after it has inlined the calls in it.
#include <vector>

__attribute__((noinline)) void add(std::vector<float> &sums, const std::vector<float> &terms)
{
    for (std::size_t i = 0; i < terms.size(); i++)
        sums[i] += terms[i];
}

int main()
{
    std::vector<float> sums(1000), terms(1000, 1);
    for (int round = 0; round < 3; round++)
        add(sums, terms);
    return sums[999] != 3;
}
