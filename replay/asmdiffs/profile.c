// Places the contexts' code for the profile, and weighs diffs. To the profile, a method is a context: its collection's
// number and then its own.
#include "replay/asmdiffs/explain.h"

#include "diff/profile/perf_map.h"
#include "diff/verdict.h"

static uint64_t method_of(size_t collection, uint32_t context)
{
    return (uint64_t)collection << 32 | context;
}

struct placing {
    struct code_map *code;
    size_t collection;
};

static void place(void *state, const struct process *process, struct placement placement)
{
    const struct placing *placing = state;
    if (placement.context)
        code_map_add(placing->code, (struct placed_code){.address = placement.address,
                                                         .time = placement.time,
                                                         .method = method_of(placing->collection, placement.context),
                                                         .size = placement.size,
                                                         .process = process->pid});
}

static bool place_as_recorded(struct selection *selection, struct code_map *code, struct error *error)
{
    for (size_t i = 0; i < selection->collections.count; i++)
        if (!store_read_placements(&selection->collections.items[i].store, place, &(struct placing){code, i}, error))
            return false;
    return code->placements.count ||
           fail(error, "the collections do not say where their code ran; name the run's perf map with -perf-map");
}

static bool add_known_methods(struct known_methods *known, struct store *store, size_t collection, struct error *error)
{
    LOCAL_ARENA(arena);
    bool sound = true;
    store_lock(store);
    for (uint32_t context = 1; sound && context <= store->context_count; context++) {
        struct context_row row;
        sound = store_read_row(store, context, &row, &arena, error);
        if (sound)
            known_methods_add(known, row.name, row.tier, row.code_size, method_of(collection, context));
        arena_reset(&arena);
    }
    store_unlock(store);
    return sound;
}

static bool place_by_perf_maps(struct selection *selection, struct code_map *code, const word_list *paths,
                               struct profile_counts *counts, struct error *error)
{
    struct known_methods known = {0};
    bool sound = true;
    for (size_t i = 0; sound && i < selection->collections.count; i++)
        sound = add_known_methods(&known, &selection->collections.items[i].store, i, error);
    for (size_t i = 0; sound && i < paths->count; i++) {
        struct perf_map map;
        sound = perf_map_read(&map, paths->items[i], error);
        struct perf_map_matches matches = perf_map_place(&map, &known, code);
        counts->map_lines += matches.matched + matches.unmatched;
        counts->matched_map_lines += matches.matched;
        counts->ambiguous_map_lines += matches.ambiguous;
        perf_map_free(&map);
    }
    known_methods_free(&known);
    return sound && (counts->matched_map_lines ||
                     fail(error, "no method of the perf maps has the name, tier and code size of a context"));
}

struct profile *read_run_profile(struct run *run, struct error *error)
{
    struct profile_counts *counts = &run->results.run.profile;
    struct code_map code = {0};
    struct selection *selection = engine_selection(run->engine);
    const word_list *maps = &run->config->perf_maps;
    bool placed = maps->count ? place_by_perf_maps(selection, &code, maps, counts, error)
                              : place_as_recorded(selection, &code, error);
    struct profile *profile = placed ? profile_read(run->config->profile, &code, error) : NULL;
    code_map_free(&code);
    if (profile) {
        struct profile_totals totals = profile_totals(profile);
        counts->samples = totals.samples;
        counts->attributed = totals.samples - totals.unattributed;
        counts->guessed = totals.guessed;
        counts->ranges = totals.branches.ranges;
        counts->invalid_ranges = totals.branches.invalid_ranges;
    }
    return profile;
}

uint64_t samples_of(const struct profile *profile, const struct row *row)
{
    return profile_method_weight(profile, method_of(row->facts.collection, row->facts.context)).samples;
}

static const char *name_of(void *state, uint64_t method)
{
    const struct worker_state *worker = state;
    struct store *store = selection_store(engine_selection(worker->engine), (uint32_t)(method >> 32));
    struct context_row row;
    struct error error;
    if (store_read_row(store, (uint32_t)method, &row, worker->arena, &error))
        return row.name;
    engine_fail(worker->engine, &error);
    return "";
}

// Inline scopes that were asked for only at replay do not make it other code.
static bool is_recorded_code(const struct worker_state *worker, struct output output)
{
    for (int tries = 0; tries < 2; tries++, take_inline_scopes(&output, &(struct output){0})) {
        struct summary summary = summary_of(OUTCOME_CODE, 0, &output);
        summary.digest = output_digest(&output, worker->arena);
        if (!check_against_recording(worker->input.context, &summary, &output, worker->arena).differs)
            return true;
    }
    return false;
}

const struct profile_weight *weigh_diff(const struct profile *profile, const struct worker_state *worker,
                                        const struct alignment *alignment, struct row *row)
{
    uint64_t method = method_of(row->facts.collection, row->facts.context);
    struct profile_weight all = profile ? profile_method_weight(profile, method) : (struct profile_weight){0};
    if (!all.samples && !all.ranges)
        return NULL;
    row_add_callers(row, profile, method, (struct address_namer){name_of, (void *)worker}, worker->arena);
    enum side_index ran = alignment ? BASE : SIDES;
    while (ran < SIDES && !is_recorded_code(worker, *alignment->sides[ran]->output))
        ran++;
    row->facts.profile.unmapped = ran == SIDES;
    if (ran == SIDES)
        return NULL;
    struct profile_weight *weights = arena_new(worker->arena, struct profile_weight, alignment->code.count);
    for (size_t i = 0; i < alignment->code.count; i++) {
        const struct instruction *instruction = alignment->code.items[i].sides[ran];
        if (instruction)
            weights[i] = profile_weight(profile, method, instruction->offset, instruction->offset + instruction->size);
        if (alignment->code.items[i].kind != ALIGNED_SAME)
            row->facts.profile.on_changes += weights[i].samples;
    }
    return weights;
}
