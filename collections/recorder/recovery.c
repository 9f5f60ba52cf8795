// Turns a failed allocation into a longjmp. Each thread's innermost jump buffer is kept under a pthread key, since the
// first use of a loaded library's thread-local data allocates.
#include "collections/recorder/internal.h"

#include <pthread.h>
#include <setjmp.h>

static pthread_key_t innermost;
static bool has_key;

static void jump_out(void)
{
    jmp_buf *target = pthread_getspecific(innermost);
    if (target)
        longjmp(*target, 1);
}

__attribute__((constructor)) static void install(void)
{
    has_key = pthread_key_create(&innermost, NULL) == 0;
    on_out_of_memory = has_key ? jump_out : NULL;
}

void *recovery_save(void)
{
    return pthread_getspecific(innermost);
}

void recovery_restore(void *const *saved)
{
    (void)pthread_setspecific(innermost, *saved);
}

bool run_while_memory_lasts(void (*function)(void *), void *argument)
{
    if (!has_key)
        return false;
    ON_LEAVING(recovery_restore) void *outer = recovery_save(); // NOLINT(*.DeadStores)
    jmp_buf target;
    if (setjmp(target))
        return false;
    if (pthread_setspecific(innermost, &target) != 0)
        return false;
    function(argument);
    return true;
}
