/* Only the children work, all at once. */
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

unsigned work(void);

int main(void)
{
    for (int i = 0; i < 4; i++)
        if (fork() == 0)
            _exit(work());
    for (int status; wait(&status) > 0;)
        printf("%d\n", status);
}
