// Completes an ABI with the built-in meaning. That comes last, so that a user's lines win and keep their numbers.
#include "jitiface/description/catalog.h"

#include "support/file.h"

struct interface *interface_from_abi(const char *abi_text, struct error *error)
{
    LOCAL_BUFFER(text);
    buffer_printf(&text, "%s\nmeaning\n%s", abi_text, builtin_meaning);
    return interface_load(buffer_string(&text), error);
}

struct interface *interface_from_file(const char *path, struct error *error)
{
    LOCAL_BUFFER(text);
    if (!file_read_text(path, MAX_DESCRIPTION_BYTES, &text, error))
        return NULL;
    struct interface *interface = interface_from_abi(buffer_string(&text), error);
    if (!interface)
        fail_within(error, "%s", path);
    return interface;
}

const char *builtin_abi_for(const char *guid)
{
    for (const struct builtin_description *abi = builtin_abis; abi->file_name; abi++) {
        const char *line = strstr(abi->text, "\nguid ");
        if (line && starts_with(line + strlen("\nguid "), guid))
            return abi->text;
    }
    return NULL;
}

bool fail_unknown_guid(struct error *error, const char *jit_path, const char *guid)
{
    return fail(
        error,
        "%s has the JIT-EE GUID %s, which has no description; run `replay iface derive CHECKOUT -o my.abi` on the "
        "dotnet/runtime checkout that built it, and record with `-iface my.abi`",
        jit_path, guid);
}
