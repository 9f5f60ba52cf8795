// Writes the collection from scripted contexts.
#include "tests/unit/helpers/toy.h"

#include "collections/store/writer.h"
#include "jitiface/context/marshal.h"
#include "support/file.h"
#include "tests/unit/helpers/scripted.h"
#include "tests/unit/helpers/testing.h"

#include <stdio.h>

static void set_method(struct script *script, uint64_t handle, const char *body)
{
    const struct interface *interface = script->process.interface;
    uint8_t *info = arena_allocate(&script->arena, interface->fields.CORINFO_METHOD_INFO_ftn.owner_size, 1);
    field_write(interface->fields.CORINFO_METHOD_INFO_ftn, info, handle);
    field_write(interface->fields.CORINFO_METHOD_INFO_ILCode, info, as_word(body));
    field_write(interface->fields.CORINFO_METHOD_INFO_ILCodeSize, info, strlen(body));
    field_write(interface->fields.CORINFO_SIG_INFO_retType, info + interface->fields.CORINFO_METHOD_INFO_args.offset,
                interface->constants.CORINFO_TYPE_VOID);
    uint64_t frame[FRAME_WORDS] = {0, as_word(info), as_word(&(uint32_t){0})};
    script->entries.items[0] =
        entry_of_call(&(struct call){interface, interface->request, frame, NULL}, &script->arena);
}

void toy_open(struct toy *toy, const char *const *bodies)
{
    *toy = (struct toy){"/tmp/replay-toy-XXXXXX",
                        .config = {.jits[BASE] = TOY_JIT, .no_cache = true, .workers = 2, .limits.seconds = 5}};
    assert_non_null(mkdtemp(toy->folder));
    (void)snprintf(toy->store, sizeof toy->store, "%s/toy.db", toy->folder);
    toy->path = toy->store;
    toy->selector.paths = (word_list){&toy->path, .count = 1};
    struct script script;
    struct error error;
    script_open(&script);
    script.process.jit_name = "toy";
    struct store_writer *writer = store_writer_replace(toy->store, NULL, &error);
    assert_non_null(writer);
    for (uint32_t index = 0; bodies[index];) {
        set_method(&script, 0x10000 + 8 * (uint64_t)index, bodies[index]);
        struct context context = script_context(&script);
        context.process = &script.process;
        context.recorded.outcome = OUTCOME_UNKNOWN;
        assert_true(store_writer_add(writer, &context, &index, &error));
    }
    assert_true(store_writer_commit(writer, &error));
    script_close(&script);
}

void toy_close(struct toy *toy)
{
    remove_tree(toy->folder);
}

void toy_add_diff_side(struct toy *toy)
{
    static struct setting flip = {"ToyFlip", "1", false};
    toy->config.settings[DIFF] = (struct settings){&flip, .count = 1};
}

struct engine *toy_engine(const struct toy *toy)
{
    struct engine *engine = engine_create(&toy->config);
    struct error error;
    if (engine_open(engine, &toy->selector, &error) != EXIT_CLEAN)
        fail_msg("%s", error.message);
    return engine;
}
