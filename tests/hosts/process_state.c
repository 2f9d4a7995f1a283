/* Watches errno and its descriptors, closes them all, and changes its folder. */
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

unsigned work(void);

int main(void)
{
    printf("errno %d\n", errno);
    errno = 1234;
    work();
    printf("errno %d\n", errno);
    for (int descriptor = 3; descriptor < 1024; descriptor++)
        if (close(descriptor) == 0)
            printf("closed %d\n", descriptor);
    printf("next %d\n", open("/dev/null", O_RDONLY));
    return chdir("/") || work() != 42;
}
