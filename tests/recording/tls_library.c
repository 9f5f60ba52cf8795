// Needs SIZE bytes of static thread-local storage, as jemalloc and the sanitizers do.
static _Thread_local _Alignas(ALIGNMENT) volatile char data[SIZE] __attribute__((tls_model("initial-exec")));

__attribute__((constructor)) static void touch(void)
{
    data[SIZE - 1] = 1;
}
