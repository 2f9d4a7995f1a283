#include <stdio.h>

unsigned work(void);

int main(void)
{
    printf("%u\n", work());
    return 0;
}
