// Loads and starts each JIT that it is given, and prints how many that was.
#include <dlfcn.h>
#include <stdio.h>

int main(int count, char **paths)
{
    for (int i = 1; i < count; i++)
        ((void (*)(void *))dlsym(dlopen(paths[i], RTLD_NOW), "jitStartup"))(NULL);
    printf("%d\n", count - 1);
}
