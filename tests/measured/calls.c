volatile unsigned sink;

static void even(void) {
    for (int i = 0; i < 9000000; i++) sink += i;
}

static void uneven(void) {
    for (int i = 0; i < 4000; i++)
        for (int j = 0; j < i; j++) sink += j;
}

__attribute__((noinline)) static void descend(int levels) {
    levels > 1 ? descend(levels - 1) : even();
    sink++;
}

void (*volatile steps[])(void) = {even, uneven};

int main(void) {
    for (int i = 0; i < 40; i++)
        steps[i % 2]();
    for (int i = 0; i < 20; i++)
        descend(6);
}
