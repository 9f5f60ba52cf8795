// Copies, completes, prunes and saves repros.
#include "replay/minimize/repro.h"

#include "collections/store/output_file.h"
#include "collections/store/writer.h"

struct repro repro_of(struct context_id origin, const struct context *context, const struct engine_config *config)
{
    return (struct repro){origin, .context = *context, .options = {config->settings[BASE], config->settings[DIFF]}};
}

const struct entry **repro_edit(struct repro *repro, struct arena *arena)
{
    struct context *context = &repro->context;
    repro->is_edited = true;
    context->recorded = (struct summary){.outcome = OUTCOME_UNKNOWN};
    context->entries = arena_copy(arena, (const void *)context->entries, context->count * sizeof(const struct entry *));
    return context->entries;
}

uint32_t repro_adopt(struct repro *repro, const struct usage *usage, struct arena *arena)
{
    uint32_t before = repro->context.count;
    repro->context = context_with(&repro->context, usage->entries.items, usage->entries.count, arena);
    return repro->context.count - before;
}

// Answers questions about names from the context, and notes that those are wanted too.
struct pruner {
    struct namer namer;
    struct context_names names;
    struct answers wanted;
    struct map words; // Of the answers that were used, and of their questions.
    struct buffer key, text;
};

static void want(struct pruner *pruner, struct key key)
{
    const struct entry *entry = answers_find(&pruner->names.answers, key)->entry;
    if (entry && !answers_find(&pruner->wanted, key)->entry)
        answers_add(&pruner->wanted, entry);
}

static bool ask_and_want(struct namer *namer, const struct query *query, uint64_t *frame)
{
    struct pruner *pruner = (struct pruner *)namer;
    struct key key;
    if (call_key(&(struct call){namer->interface, query, frame, NULL}, &pruner->key, &key))
        want(pruner, key);
    return pruner->names.namer.ask(&pruner->names.namer, query, frame);
}

static void want_usage(struct pruner *pruner, const struct usage *usage)
{
    vector_each (used, &usage->entries) {
        want(pruner, entry_key(*used));
        name_addresses(&pruner->namer, *used, &pruner->text, NULL, NULL);
        for (uint32_t i = 0; i < (*used)->key_words + (*used)->answer_words; i++)
            map_put(&pruner->words, (*used)->words[i], 1);
    }
    vector_each (call, &usage->inlines) {
        pruner->text.size = 0;
        name_method(&pruner->namer, call->method, true, &pruner->text);
    }
}

// A notification has no answer, but a replay looks there for what the recorded compile did to a method or a class.
static bool is_wanted(const struct pruner *pruner, const struct entry *entry)
{
    if (pruner->namer.interface->queries.items[entry->query].traits.role == ROLE_NOTIFICATION)
        return !entry->key_words || map_get(&pruner->words, entry->words[0]);
    return answers_find(&pruner->wanted, entry_key(entry))->entry != NULL;
}

struct repro repro_pruned(struct repro repro, const struct usage *usage, struct arena *arena)
{
    repro_adopt(&repro, usage, arena);
    const struct context whole = repro.context;
    struct pruner pruner = {.namer = {whole.process->interface, ask_and_want}};
    context_names_load(&pruner.names, &whole);
    answers_clear(&pruner.wanted, (uint32_t)usage->entries.count);
    want_usage(&pruner, usage);
    name_method(&pruner.namer, context_method(&whole), true, &pruner.text);

    const struct entry **entries = repro_edit(&repro, arena);
    uint32_t count = 1;
    for (uint32_t i = 1; i < whole.count; i++)
        if (is_wanted(&pruner, whole.entries[i]))
            entries[count++] = whole.entries[i];
    repro.context.count = repro.context.own_count = count;
    context_describe(&repro.context);

    context_names_free(&pruner.names);
    answers_free(&pruner.wanted);
    map_free(&pruner.words);
    buffer_free(&pruner.key);
    buffer_free(&pruner.text);
    return repro;
}

bool repro_save(const struct repro *repro, struct selection *selection, const char *path, struct error *error)
{
    struct store_writer *writer = store_writer_replace(path, check_output_path, error);
    bool added = writer != NULL;
    uint32_t index;
    for (size_t i = 0; added && i <= repro->earlier.count; i++) {
        const struct context *context =
            i < repro->earlier.count ? selection_read(selection, repro->earlier.items[i], error) : &repro->context;
        added = context && store_writer_add(writer, context, &index, error);
    }
    if (!added)
        store_writer_abandon(writer);
    return added && store_writer_commit(writer, error);
}
