// The audit module that a 32-bit process gets. It declines, which the loader takes in silence.
unsigned la_version(unsigned version);

__attribute__((visibility("default"))) unsigned la_version(unsigned version)
{
    (void)version;
    return 0;
}
