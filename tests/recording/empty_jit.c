// Starts, and does nothing else.
__attribute__((visibility("default"))) void start(void *host) __asm__("jitStartup");

void start(void *host)
{
    (void)host;
}
