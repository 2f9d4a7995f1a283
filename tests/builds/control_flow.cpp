// Code in which a counter is easily misplaced.
#include <coroutine>
#include <cstdio>

int tail_call(int n)
{
    if (n == 0)
        return 0;
    [[clang::musttail]] return tail_call(n - 1);
}

int computed_goto(int n)
{
    void *labels[] = {&&again, &&done};
again:
    goto *labels[--n < 0];
done:
    return n;
}

int assembly_goto(int n)
{
    for (;; n--)
        asm goto("test %0, %0; jz %l1" : : "r"(n) : "cc" : done);
done:
    return n;
}

// Its resolver runs before the runtime has started.
[[gnu::target_clones("avx2", "default")]] int cloned(int n) { return n * n; }

struct Task {
    struct promise_type {
        Task get_return_object() { return {std::coroutine_handle<promise_type>::from_promise(*this)}; }
        std::suspend_never initial_suspend() { return {}; }
        std::suspend_always final_suspend() noexcept { return {}; }
        void return_void() {}
        void unhandled_exception() {}
    };
    std::coroutine_handle<> handle;
};

Task suspended(int &sum)
{
    for (int i = 0; i < 5; i++) {
        for (int k = 0; k < i; k++)
            sum += k;
        co_await std::suspend_always{};
    }
}

int main()
{
    int sum = 0;
    Task task = suspended(sum);
    while (!task.handle.done())
        task.handle.resume();
    task.handle.destroy();
    std::printf("%d %d %d %d %d\n", tail_call(1000000), computed_goto(5), assembly_goto(4), cloned(3), sum);
}
