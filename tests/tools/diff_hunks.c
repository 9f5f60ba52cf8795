// Prints the signature of each hunk in one context's diff, using nothing but the context's own answers and none of the
// minimizer's code.
//
//     diff_hunks JIT K=V COLLECTION INDEX
#include "collections/store/store.h"
#include "diff/listing/alignment.h"
#include "diff/relocation/relocation.h"
#include "jitiface/context/names.h"
#include "jitiface/replayer/replayer.h"
#include "support/text.h"

#include <stdio.h>
#include <unistd.h>

static struct arena arena;
static struct error error;

static struct listing *compile(const char *path, const struct settings *settings, const struct context *context)
{
    struct jit *jit = arena_new(&arena, struct jit, 1);
    struct compilation *compilation = arena_new(&arena, struct compilation, 1);
    struct replay_options how = {ANSWERS_FIRST, .settings = settings};
    struct replayer replayer = {0};
    struct context_names names = {0};
    context_names_load(&names, context);
    bool compiled = jit_open(jit, path, true, &error) &&
                    replay_compile(&replayer, jit, context, &how, &arena, compilation, &error) &&
                    (compilation->summary.outcome == OUTCOME_CODE || fail(&error, "the compile made no code")) &&
                    output_relocate(&compilation->output, NULL, &arena, &error);
    struct address_namer namer = {context_names_address, &names};
    return compiled ? listing_of(&compilation->output, namer, &arena, &error) : NULL;
}

static bool print_hunks(char **words)
{
    struct setting option;
    struct store store;
    struct pack pack = {0};
    uint64_t index;
    if (!setting_parse(&option, words[2], &arena, &error) || !store_open(&store, words[3], &error) ||
        !parse_unsigned(words[4], 10, &index))
        return false;
    const struct stored_pack *stored = store_pack_of(&store, (uint32_t)index);
    if (!store_read_pack(&store, stored, &pack, &error))
        return false;
    const struct context *context = &pack.contexts.items[index - stored->first];
    struct listing *base = compile(words[1], NULL, context);
    struct listing *diff = compile(words[1], &(struct settings){&option, 1, 1}, context);
    if (!base || !diff)
        return false;
    const struct alignment *alignment = align_listings(base, diff, &arena);
    vector_each (hunk, &alignment->hunks)
        puts(hash_text(hunk->signature).digits);
    if (!alignment->hunks.count && alignment->reasons)
        puts(hash_text(alignment->signature).digits);
    return fflush(stdout) == 0;
}

int main(int count, char **words)
{
    bool done = count == 5 && print_hunks(words);
    (void)fputs(error.message, stderr);
    _exit(!done); // A JIT cannot be shut down, so nothing is freed.
}
