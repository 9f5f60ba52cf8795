// A whole description: an ABI and then a meaning.
#include "tests/fuzz/fuzz.h"

FUZZ(data, size)
{
    struct error error = {""};
    char *text = fuzz_text(data, size);
    struct interface *interface = interface_load(text, &error);
    fuzz_require(interface || *error.message, "a refusal has a message");
    interface_free(interface);
    free(text);
    return 0;
}
