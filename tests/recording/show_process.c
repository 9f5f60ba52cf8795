// Prints its name, its arguments, the loader's tunables, and whether a thread with the least stack starts.
#include <limits.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <unistd.h>

static void *nothing(void *argument)
{
    return argument;
}

int main(int count, char **arguments)
{
    char name[16] = "";
    prctl(PR_GET_NAME, name);
    puts(name);
    for (int i = 0; i < count; i++)
        puts(arguments[i]);
    for (char **variable = environ; *variable; variable++)
        if (strstr(*variable, "GLIBC_TUNABLES"))
            puts(*variable);
    pthread_attr_t attributes;
    pthread_t thread;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, PTHREAD_STACK_MIN);
    puts(pthread_create(&thread, &attributes, nothing, NULL) || pthread_join(thread, NULL) ? "no thread" : "a thread");
}
