// Derives the description of a checkout and checks its slots and offsets against a separately compiled probe.
// Usage: check_derive CHECKOUT [FILE], where FILE receives the description.
#include "jitiface/derive/derive.h"
#include "support/file.h"
#include "tests/unit/helpers/abi_probe.h"

#include <stdio.h>

int main(int count, char **arguments)
{
    if (count != 2 && count != 3) {
        fputs("usage: check_derive CHECKOUT [FILE]\n", stderr);
        return 2;
    }
    struct buffer abi = {0}, report = {0};
    struct error error;
    bool ok = derive_abi(arguments[1], &abi, &error) &&
              (count == 2 || file_replace(arguments[2], abi.bytes, abi.size, &error)) &&
              abi_agrees_with_headers(buffer_string(&abi), arguments[1], &report, &error);
    fputs(buffer_string(&report), stdout);
    if (!ok)
        fprintf(stderr, "check_derive: %s\n", error.message);
    buffer_free(&abi);
    buffer_free(&report);
    return ok ? 0 : 1;
}
