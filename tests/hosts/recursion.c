/* Works under more frames than a sample records, then under more than it walks. */
#include <stdio.h>

unsigned work(void);

static unsigned descend(unsigned depth)
{
    volatile unsigned kept = depth;
    return (depth ? descend(depth - 1) : work()) + kept;
}

int main(void)
{
    printf("%u\n", descend(200));
    printf("%u\n", descend(100000));
}
