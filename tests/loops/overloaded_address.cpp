// A guard takes the address of an object whose class overloads `&`.
// run: 0
// run: 1
#include <cstdio>
#include <cstdlib>

struct Table {
    int cell[1001];
    Table *operator&() { return nullptr; }
} table;
int spare[1001];

int main(int, char **argv) {
    int *from = std::atoi(argv[1]) ? table.cell : spare;
    for (int i = 0; i < 1000; i++) table.cell[i + 1] = from[i] + 1;
    std::printf("%d\n", table.cell[1000]);
}
