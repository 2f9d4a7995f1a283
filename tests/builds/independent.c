/* A `work` whose outer loop can run in parallel. */
#define SEEDS 200000

static unsigned steps[SEEDS];

unsigned work(void)
{
    for (int seed = 0; seed < SEEDS; seed++) {
        unsigned long value = seed + 1;
        unsigned count = 0;
        for (; value != 1; count++)
            value = value % 2 ? 3 * value + 1 : value / 2;
        steps[seed] = count;
    }
    unsigned total = 0;
    for (int seed = 0; seed < SEEDS; seed++)
        total += steps[seed];
    return total;
}
