/* Works under more frames than a sample walks. */
#include <stdio.h>

unsigned work(void);

static unsigned descend(unsigned depth)
{
    volatile unsigned kept = depth;
    return (depth ? descend(depth - 1) : work()) + kept;
}

int main(void) { printf("%u\n", descend(100000)); }
