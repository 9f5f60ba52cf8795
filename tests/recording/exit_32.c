// A 32-bit program that needs only the loader. It exits with 32.
void start(void) __asm__("_start");

void start(void)
{
    __asm__ volatile("int $0x80" : : "a"(1), "b"(32));
}
