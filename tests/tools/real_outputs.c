// Puts the near-differ and the checks of debug ranges to work on real outputs. tests/unit/helpers/replays.h gives the
// command line, and `jobs` the jobs.
#include "diff/debug/debug_check.h"
#include "diff/debug/origins.h"
#include "diff/listing/render.h"
#include "diff/relocation/relocation.h"
#include "diff/verdict.h"
#include "tests/unit/helpers/mutator.h"
#include "tests/unit/helpers/outputs.h"
#include "tests/unit/helpers/reach.h"
#include "tests/unit/helpers/replays.h"

// Counts the kinds, and checks that each patched site leads to its target and that the JIT wrote nothing in slack.
static bool reach(const struct replayed *replayed, struct error *error)
{
    struct reach_counts counts = {0};
    for (size_t side = 0; side < 2; side++)
        if (!check_reach(replayed->outputs[side], &counts, replayed->arena, error))
            return false;
    add_count("direct", counts.direct);
    add_count("detoured", counts.stubed);
    vector_each (relocation, &replayed->outputs[0]->relocations)
        add_count(relocation_kind_name(relocation->kind), 1);
    vector_each (block, &replayed->outputs[0]->blocks) {
        add_count("cold blocks", block->role == BLOCK_COLD_CODE);
        add_count("data blocks", block->role == BLOCK_DATA);
        for (uint32_t at = block->size; at < block->allocated; at++)
            if (block->bytes[at] && block->bytes[at] != 0xcc) // The x64 JIT fills it with breakpoints.
                return fail(error, "the slack of a block holds 0x%02x at 0x%x", block->bytes[at], at);
    }
    return true;
}

// For a JIT and its copy: what a comparison of patched bytes would make of them.
static bool patch(const struct replayed *replayed, struct error *error)
{
    struct output *const *outputs = replayed->outputs;
    uint64_t *stubs[2];
    for (size_t side = 0; side < 2; side++) {
        stubs[side] = arena_new(replayed->arena, uint64_t, outputs[side]->relocations.count);
        if (!output_relocate(outputs[side], stubs[side], replayed->arena, error))
            return false;
    }
    if (outputs_compare(outputs[0], outputs[1], replayed->arena))
        return fail(error, "the two sides differ");
    for (size_t i = 0; i < MIN(outputs[0]->relocations.count, outputs[1]->relocations.count); i++)
        if (!stubs[0][i] != !stubs[1][i])
            add_count(arena_printf(replayed->arena, "%s in range on one side",
                                   relocation_kind_name(outputs[0]->relocations.items[i].kind)),
                      1);
    bool same = true;
    for (size_t i = 0; i < outputs[0]->blocks.count; i++) {
        const struct block *block = &outputs[0]->blocks.items[i];
        same &= same_bytes(block->bytes, outputs[1]->blocks.items[i].bytes, block->size);
    }
    add_count("patched bytes differ", !same);
    return true;
}

// A mutant must also be safe to list, align and check.
static bool mutate(const struct replayed *replayed, struct error *error)
{
    const struct output *output = replayed->outputs[0];
    struct arena *arena = replayed->arena;
    struct hash digest = output_digest(output, arena);
    uint64_t seed = replayed->index;
    for (uint64_t round = 0; round < replayed->rounds; round++) {
        struct output *mutant = output_clone(output, arena);
        struct mutation mutation = mutate_output(mutant, &seed);
        unsigned reasons = outputs_compare(output, mutant, arena);
        if (reasons != mutation.reason || hash_equal(digest, output_digest(mutant, arena)))
            return fail(error, "changing %s gave the reasons 0x%x, not 0x%x", mutation.what, reasons, mutation.reason);
        add_count("mutations", 1);
        add_count(mutation.what, 1);
        if (round)
            continue;
        struct alignment *alignment = align_outputs(output, mutant, replayed->addresses, arena, error);
        if (!alignment)
            return false;
        debug_check_alignment(&(struct debug_check){.arena = arena}, alignment);
        annotate_alignment(alignment, replayed->methods, arena);
        inlinee_changes(alignment, arena);
    }
    return true;
}

// All that a run does with an output that turns out to be equal to its base.
static bool cost(const struct replayed *replayed, struct error *error)
{
    uint64_t idle = cpu_nanoseconds();
    uint64_t start = cpu_nanoseconds();
    bool relocated = output_relocate(replayed->outputs[0], NULL, replayed->arena, error);
    output_digest(replayed->outputs[0], replayed->arena);
    add_count("verdict nanoseconds", cpu_nanoseconds() - start);
    add_count("clock nanoseconds", start - idle);
    return relocated;
}

static void print_heading(const struct replayed *replayed)
{
    buffer_printf(replayed->out, "== %u %s\n", replayed->index, replayed->name);
}

static bool list(const struct replayed *replayed, struct error *error)
{
    const struct output *output = replayed->outputs[0];
    struct alignment *with_itself = align_outputs(output, output, replayed->addresses, replayed->arena, error);
    if (!with_itself)
        return false;
    annotate_alignment(with_itself, replayed->methods, replayed->arena);
    const struct listing *listing = with_itself->base;
    print_heading(replayed);
    render_listing(replayed->out, listing, true);
    add_count("undecoded bytes", listing->undecoded_bytes);
    vector_each (instruction, &listing->code)
        if (instruction->relocation && instruction->reference.kind == REFERENCE_OUTSIDE)
            add_count(strncmp(instruction->reference.name, "0x", 2) == 0 ? "unnamed targets" : "named targets", 1);
    return true;
}

static struct alignment *align(const struct replayed *replayed, struct error *error)
{
    uint64_t start = cpu_nanoseconds();
    struct alignment *alignment =
        align_outputs(replayed->outputs[0], replayed->outputs[1], replayed->addresses, replayed->arena, error);
    add_count("alignment nanoseconds", cpu_nanoseconds() - start);
    return alignment;
}

static bool differs(const struct replayed *replayed)
{
    bool different = outputs_compare(replayed->outputs[0], replayed->outputs[1], replayed->arena);
    add_count("diffs", different);
    return different;
}

static bool diff(const struct replayed *replayed, struct error *error)
{
    if (!differs(replayed))
        return true;
    struct alignment *alignment = align(replayed, error);
    if (!alignment)
        return false;
    annotate_alignment(alignment, replayed->methods, replayed->arena);
    print_heading(replayed);
    render_diff(replayed->out, alignment, 3, replayed->arena);
    add_count(code_change_name(alignment->change), 1);
    int64_t unexplained = (int64_t)alignment->diff->code_size - alignment->base->code_size;
    inlinee_change_list changes = inlinee_changes(alignment, replayed->arena);
    vector_each (change, &changes) {
        buffer_printf(replayed->out, "bytes +%u -%u in ", change->gained, change->lost);
        if (change->method)
            method_describe(replayed->out, change->method, replayed->methods);
        buffer_text(replayed->out, change->method ? "\n" : "the method itself\n");
        unexplained -= (int64_t)change->gained - change->lost;
    }
    return !unexplained || fail(error, "the inlinees' gains and losses do not add up");
}

// `alignment` is NULL for the base alone.
static void check_and_print(const struct replayed *replayed, const struct alignment *alignment)
{
    struct debug_check check = {replayed->addresses, replayed->methods, .arena = replayed->arena};
    uint64_t start = cpu_nanoseconds();
    if (alignment)
        debug_check_alignment(&check, alignment);
    else
        debug_check_output(&check, replayed->outputs[0]);
    add_count("check nanoseconds", cpu_nanoseconds() - start);
    add_count("checked", check.checked);
    add_count("not checked", check.not_checked);
    add_count("findings", check.findings.count);
    add_count("contexts with findings", check.findings.count != 0);
    add_count("rich mappings", replayed->outputs[0]->rich_mappings.count);
    if (check.findings.count)
        print_heading(replayed);
    vector_each (finding, &check.findings)
        buffer_printf(replayed->out, "finding: %s\n%s", finding->text, finding->excerpt);
}

static bool check_one(const struct replayed *replayed, struct error *error)
{
    (void)error;
    check_and_print(replayed, NULL);
    return true;
}

static bool check_pair(const struct replayed *replayed, struct error *error)
{
    const struct alignment *alignment = align(replayed, error);
    if (alignment)
        check_and_print(replayed, alignment);
    return alignment;
}

static bool check_diff(const struct replayed *replayed, struct error *error)
{
    return !differs(replayed) || check_pair(replayed, error);
}

int main(int count, char **words)
{
    static const struct replay_job jobs[] = {
        {"reach", 2, reach},
        {"patch", 2, patch},
        {"mutate", 1, mutate},
        {"cost", 1, cost},
        {"list", 1, list},
        {"diff", 2, diff},
        {"check-one", 1, check_one},
        {"check-pair", 2, check_pair},
        {"check-diff", 2, check_diff},
    };
    return run_replay_job(jobs, COUNT_OF(jobs), count, words);
}
