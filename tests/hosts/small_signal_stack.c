/* Installs the smallest signal stack that the kernel takes, too small for large vector registers. */
#include <signal.h>
#include <stdio.h>

unsigned work(void);

static char memory[2048];

int main(void)
{
    printf("%d\n", sigaltstack(&(stack_t){.ss_sp = memory, .ss_size = sizeof memory}, NULL));
    printf("%u\n", work());
}
