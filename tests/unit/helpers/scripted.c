// Makes each entry as the recorder would, from a call in memory.
#include "tests/unit/helpers/scripted.h"

#include "jitiface/context/marshal.h"
#include "jitiface/description/catalog.h"
#include "tests/unit/helpers/testing.h"

static void add(struct script *script, const struct query *query, uint64_t *frame)
{
    const struct entry *entry =
        entry_of_call(&(struct call){script->process.interface, query, frame, NULL}, &script->arena);
    assert_non_null(entry);
    arena_push(&script->arena, &script->entries, entry);
}

void script_open(struct script *script)
{
    struct error error;
    const struct interface *interface =
        interface_from_abi(builtin_abi_for("7a8cbc56-9e19-4321-80b9-a0d2c578c945"), &error);
    assert_non_null(interface);
    *script = (struct script){.process = {.interface = interface, .target = {ARCHITECTURE_X64, TARGET_OS_UNIX}}};
    void *info = arena_allocate(&script->arena, interface->fields.CORINFO_METHOD_INFO_ftn.owner_size, 1);
    uint32_t flags = 0;
    add(script, interface->request, (uint64_t[FRAME_WORDS]){0, as_word(info), as_word(&flags)});
}

void script_close(struct script *script)
{
    interface_free((struct interface *)script->process.interface);
    arena_free(&script->arena);
}

void script_add(struct script *script, const char *query, uint64_t *frame)
{
    add(script, interface_query(script->process.interface, query), frame);
}

struct context script_context(const struct script *script)
{
    uint32_t count = (uint32_t)script->entries.count;
    struct context context = {&script->process, script->entries.items, count, .own_count = count};
    context_describe(&context);
    return context;
}
