/* More short threads than the runtime has room for at once, then one that works. */
#include <assert.h>
#include <pthread.h>
#include <stdio.h>

unsigned work(void);

static void *idle(void *argument) { return argument; }

static void *busy(void *argument)
{
    printf("%u\n", work());
    return argument;
}

static void run(void *(*routine)(void *))
{
    pthread_t thread;
    assert(pthread_create(&thread, NULL, routine, NULL) == 0);
    assert(pthread_join(thread, NULL) == 0);
}

int main(void)
{
    for (int i = 0; i < 1500; i++)
        run(idle);
    run(busy);
}
