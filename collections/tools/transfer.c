// Copies contexts. Inputs are open one at a time, and a pack of which everything is kept is copied as it is.
#include "collections/tools/transfer.h"

#include "collections/borrow/borrow_index.h"
#include "collections/selection/markers.h"
#include "collections/store/output_file.h"
#include "support/print.h"

#include <inttypes.h>

struct transfer {
    const struct transfer_config *config;
    struct store_writer *writer;
    uint64_t taken, lost_count;
    index_list lost;
    uint32_t unchecked; // Saved without their summaries.
    bool met_damage;
    struct error *error;

    struct map placed;        // By the hash of a placement's process, address and time.
    word_list with_gone_code; // Inputs that placed the code of contexts that they no longer have.

    // Of the input that is open.
    struct collection input;
    struct salvage found;
    struct salvage *salvage; // Points at `found`; or NULL, where damage is refused.
    bool *wanted;            // By context.
    uint32_t *indices;       // By context: its number in the output, or 0. NULL while only gone code is placed.
    bool has_gone_code, failed_to_place;

    struct markers markers;

    struct pack pack;
    struct buffer data;
    struct arena scratch;
};

// "Spare" answers belong to no context, and are kept only to be borrowed. A merge keeps all that its inputs hold.
static bool keeps_spare_answers(const struct transfer *transfer)
{
    return transfer->config->keep_answers || transfer->config->kind == TRANSFER_MERGE;
}

static uint32_t count_wanted(const struct transfer *transfer, const struct stored_pack *stored)
{
    uint32_t count = 0;
    for (uint32_t i = 0; i < stored->count; i++)
        count += transfer->wanted[stored->first + i];
    return count;
}

static bool choose(struct transfer *transfer, struct selection *selection)
{
    struct store *store = &transfer->input.store;
    bool only_selected = transfer->config->kind == TRANSFER_COPY && selector_has_criteria(transfer->config->selector);
    memset(transfer->wanted, !only_selected, store->context_count + (size_t)1);
    bool wanted =
        !selector_has_criteria(transfer->config->selector) || selection_select(selection, NULL, NULL, transfer->error);
    vector_each (selected, &selection->packs)
        for (uint32_t item = 0; item < selected->positions.count; item++)
            transfer->wanted[selected_id(selected, item).index] = only_selected;
    return wanted;
}

// Whether the transfer goes on after this failure to read.
static bool survives(struct transfer *transfer, const struct error *failure)
{
    if (salvage_note(transfer->salvage, failure->message))
        return true;
    *transfer->error = *failure;
    return false;
}

// Copies a pack without decoding it. Where that fails, the caller decodes it, which reports or repairs the damage.
static bool copy_whole(struct transfer *transfer, const struct stored_pack *stored)
{
    struct store *store = &transfer->input.store;
    struct error failure;
    if ((transfer->salvage && salvage_suspects(transfer->salvage, stored)) ||
        !store_read_pack_data(store, stored, &transfer->data, &failure))
        return false;
    if (!keeps_spare_answers(transfer) &&
        pack_has_borrowable_answers(transfer->data.bytes, transfer->data.size, stored->count))
        return false;
    arena_reset(&transfer->scratch);
    struct context_row *rows = arena_new(&transfer->scratch, struct context_row, stored->count + 1);
    bool intact = true;
    store_lock(store);
    for (uint32_t i = 0; intact && i < stored->count; i++)
        intact = store_read_row(store, stored->first + i, &rows[i], &transfer->scratch, &failure);
    store_unlock(store);
    if (!intact)
        salvage_note(transfer->salvage, failure.message);
    return intact &&
           store_writer_copy_pack(transfer->writer, stored, &transfer->data, rows, transfer->indices + stored->first);
}

static void note_lost(struct transfer *transfer, uint32_t index)
{
    index_list *lost = &transfer->lost;
    transfer->lost_count++;
    if (lost->count && lost->items[lost->count - 1].last + 1 == index)
        lost->items[lost->count - 1].last = index;
    else
        vector_push(lost, (struct index_range){index, index});
}

static bool add_wanted(struct transfer *transfer, const struct stored_pack *stored)
{
    for (uint32_t i = 0, index = stored->first; i < stored->count; i++, index++) {
        struct context *context = &transfer->pack.contexts.items[i];
        struct error unread; // The damage is met again, or lies in a pack that is not wanted.
        if (!transfer->wanted[index])
            continue;
        arena_reset(&transfer->scratch);
        if (context->count && transfer->config->kind != TRANSFER_MERGE)
            markers_add_to_context(&transfer->markers, &transfer->input.store, context, &transfer->scratch, &unread);
        if (!context->count)
            note_lost(transfer, index);
        else if (!store_writer_add(transfer->writer, context, &transfer->indices[index], transfer->error))
            return false;
        transfer->unchecked += context->count && context->recorded.outcome == OUTCOME_UNKNOWN;
    }
    return true;
}

static bool is_kept(void *state, uint32_t index)
{
    const struct transfer *transfer = state;
    return store_writer_has_from(transfer->writer, transfer->indices[index],
                                 store_pack_of(&transfer->input.store, index)->process);
}

// A failure may be taken for damage: if it was the writer's, the commit fails too.
static bool carry_answers(struct transfer *transfer, const struct process *process)
{
    struct error failure;
    return !keeps_spare_answers(transfer) || !process->interface ||
           borrow_index_carry(&transfer->input.store, process, is_kept, transfer, transfer->writer, &failure) ||
           survives(transfer, &failure);
}

// What becomes of one process of the input.
struct process_plan {
    const struct stored_pack *last_pack;
    bool keeps_some, changes;
};

// A process that loses contexts gets its borrowable answers from `carry_answers`, so its packs of only those are
// dropped.
static bool transfer_pack(struct transfer *transfer, const struct stored_pack *stored, struct process_plan *plan)
{
    uint32_t count = count_wanted(transfer, stored);
    transfer->taken += count;
    if (!count && (plan->changes || !keeps_spare_answers(transfer)))
        return true;
    // A context that cannot list its inherited marks must be given those whose markers may be left out.
    bool may_lose_marks =
        plan->changes && stored->process->interface && context_marks_are_unlisted(stored->process->interface);
    if (count == stored->count && !may_lose_marks && copy_whole(transfer, stored))
        return true;
    plan->changes = true;
    if (transfer->salvage)
        salvage_pack(transfer->salvage, &transfer->input.store, stored, &transfer->pack);
    else if (!store_read_checked_pack(&transfer->input.store, stored, &transfer->pack, transfer->error))
        return false;
    return add_wanted(transfer, stored);
}

static bool transfer_packs(struct transfer *transfer, struct arena *arena)
{
    const struct store *store = &transfer->input.store;
    LOCAL_MAP(plans);
    vector_each (stored, &store->packs) {
        struct process_plan *plan = as_pointer(map_get(&plans, as_word(stored->process)));
        plan = plan ? plan : arena_new(arena, struct process_plan, 1);
        uint32_t count = count_wanted(transfer, stored);
        *plan = (struct process_plan){stored, plan->keeps_some || count, plan->changes || count < stored->count};
        map_put(&plans, as_word(stored->process), as_word(plan));
    }
    vector_each (stored, &store->packs) {
        struct process_plan *plan = as_pointer(map_get(&plans, as_word(stored->process)));
        if (plan->keeps_some && !transfer_pack(transfer, stored, plan))
            return false;
        if (plan->keeps_some && plan->changes && stored == plan->last_pack && !carry_answers(transfer, stored->process))
            return false;
    }
    return true;
}

// A copy keeps only the placements of its own contexts. Copies by older releases kept all, with context 0 for "gone"
// code, so two parts of one recording can hold the same placement. A merge keeps each once, and prefers the one that
// has its context: so gone code is placed in a second pass.
static void place(void *state, const struct process *process, struct placement placement)
{
    struct transfer *transfer = state;
    if (transfer->config->kind == TRANSFER_MERGE) {
        transfer->has_gone_code |= !placement.context;
        uint64_t key =
            hash_more(process->identity, (uint64_t[]){placement.address, placement.time}, 2 * sizeof key).low;
        if (!placement.context != !transfer->indices || !map_add(&transfer->placed, key, 1))
            return;
    }
    placement.context = transfer->indices ? transfer->indices[placement.context] : 0;
    if (!placement.context && transfer->config->kind != TRANSFER_MERGE)
        return;
    transfer->failed_to_place =
        transfer->failed_to_place || !store_writer_place(transfer->writer, process, placement, transfer->error);
}

static bool transfer_placements(struct transfer *transfer)
{
    struct error failure;
    bool read =
        store_read_placements(&transfer->input.store, place, transfer, &failure) || survives(transfer, &failure);
    store_writer_flush(transfer->writer);
    return read && !transfer->failed_to_place;
}

static bool place_gone_code(struct transfer *transfer, const char *path)
{
    transfer->indices = NULL;
    bool done = store_open(&transfer->input.store, path, transfer->error) && transfer_placements(transfer);
    store_close(&transfer->input.store);
    return done;
}

static bool transfer_from(struct transfer *transfer, const char *path)
{
    struct store *store = &transfer->input.store;
    transfer->input = (struct collection){0};
    salvage_free(&transfer->found);
    ON_LEAVING(selection_close)
    struct selection selection = {transfer->config->selector, .collections = {&transfer->input, 1, 1},
                                  .salvage = transfer->salvage};
    if (!(transfer->salvage ? salvage_open(transfer->salvage, store, path, transfer->error)
                            : store_open(store, path, transfer->error)))
        return false;
    transfer->wanted = arena_new(&selection.arena, bool, store->context_count + (size_t)1);
    transfer->indices = arena_new(&selection.arena, uint32_t, store->context_count + (size_t)2);
    transfer->has_gone_code = false;
    bool done =
        choose(transfer, &selection) && transfer_packs(transfer, &selection.arena) && transfer_placements(transfer);
    if (transfer->has_gone_code)
        vector_push(&transfer->with_gone_code, path);
    vector_each (damage, &transfer->found.damage)
        print_warning("%s", *damage);
    transfer->met_damage |= transfer->found.damage.count > 0;
    markers_free(&transfer->markers);
    return done;
}

// The ranges can be given to -c. A warning has a limit on its length, so there may be several.
static void tell_lost(const struct transfer *transfer)
{
    const size_t line_bytes = 1000;
    LOCAL_BUFFER(list);
    vector_each (range, &transfer->lost) {
        buffer_printf(&list, "%s%u", list.size ? "," : "", range->first);
        if (range->last > range->first)
            buffer_printf(&list, "-%u", range->last);
        if (list.size > line_bytes || range + 1 == transfer->lost.items + transfer->lost.count) {
            print_warning("lost these contexts: %s", buffer_string(&list));
            list.size = 0;
        }
    }
}

static void tell(const struct transfer *transfer, uint32_t written)
{
    LOCAL_BUFFER(text);
    uint64_t duplicates = transfer->taken - transfer->lost_count - written;
    buffer_printf(&text, "wrote %u contexts to %s", written, transfer->config->output);
    if (duplicates)
        buffer_printf(&text, "; %" PRIu64 " duplicates were left out", duplicates);
    if (transfer->met_damage)
        buffer_printf(&text, "; %" PRIu64 " were lost to damage", transfer->lost_count);
    if (transfer->met_damage && transfer->unchecked)
        buffer_printf(&text, "; %u can be replayed, but not checked against their recording", transfer->unchecked);
    tell_lost(transfer);
    print_warning("%s", buffer_string(&text));
}

static bool transfer_all(struct transfer *transfer)
{
    bool done = true;
    vector_each (path, &transfer->config->selector->paths)
        done = done && transfer_from(transfer, *path);
    vector_each (path, &transfer->with_gone_code)
        done = done && place_gone_code(transfer, *path);
    uint32_t written = store_writer_count(transfer->writer);
    transfer->met_damage |= transfer->lost_count > 0;
    if (done && transfer->met_damage && !written) {
        tell_lost(transfer);
        done = fail(transfer->error, "no context could be saved, so %s was not written", transfer->config->output);
    }
    if (!done)
        store_writer_abandon(transfer->writer);
    if (!done || !store_writer_commit(transfer->writer, transfer->error))
        return false;
    tell(transfer, written);
    *transfer->error->message = '\0';
    return !transfer->met_damage;
}

bool transfer_contexts(const struct transfer_config *config, struct error *error)
{
    struct transfer transfer = {config, .error = error};
    transfer.salvage = config->kind == TRANSFER_COPY ? &transfer.found : NULL;
    transfer.writer = store_writer_replace(config->output, check_output_path, error);
    bool done = transfer.writer && transfer_all(&transfer);
    vector_free(&transfer.with_gone_code);
    vector_free(&transfer.lost);
    salvage_free(&transfer.found);
    map_free(&transfer.placed);
    pack_free(&transfer.pack);
    buffer_free(&transfer.data);
    arena_free(&transfer.scratch);
    return done;
}
