/* Loads two libraries, unloads the first before it uses the second, and goes on without both. */
#include <assert.h>
#include <dlfcn.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

static unsigned work_in(void *library) { return ((unsigned (*)(void))dlsym(library, "work"))(); }

int main(void)
{
    void *first = dlopen("./liba.so", RTLD_NOW), *second = dlopen("./libb.so", RTLD_NOW);
    unsigned total = work_in(first);
    int status;
    dlclose(first);
    assert(!dlopen("./liba.so", RTLD_NOW | RTLD_NOLOAD));
    total += work_in(second);
    dlclose(second);
    for (volatile int spin = 0; spin < 30000000; spin++) {}
    if (fork() == 0)
        _exit(0);
    wait(&status);
    for (int i = 0; i < 1100; i++)
        dlclose(dlopen("./liba.so", RTLD_NOW));
    total += work_in(dlopen("./liba.so", RTLD_NOW));
    printf("%u %d\n", total, status);
}
