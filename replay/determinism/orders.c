// Runs a pass for each order.
#include "replay/determinism/check.h"

#include "support/random.h"

struct ranking {
    uint64_t seed, first;
    bool reversed;
};

// A context's rank follows from its number, so a smaller selection keeps the order.
static int by_rank(const void *a, const void *b, void *state)
{
    const struct ranking *ranking = state;
    uint64_t x = random_next(&(uint64_t){ranking->seed << 32 ^ (ranking->first + *(const uint16_t *)a)});
    uint64_t y = random_next(&(uint64_t){ranking->seed << 32 ^ (ranking->first + *(const uint16_t *)b)});
    return ranking->reversed ? COMPARE(y, x) : COMPARE(x, y);
}

bool compile_in_orders(struct engine *engine, uint64_t seed, struct orders *orders, struct error *error)
{
    struct selection *selection = engine_selection(engine);
    struct arena *arena = &selection->arena;
    for (size_t order = 0; order < ORDER_COUNT; order++) {
        selected_packs packs = {0};
        vector_each (selected, &selection->packs) {
            struct selected_pack shuffled = *selected;
            size_t count = selected->positions.count;
            shuffled.positions.items = arena_copy(arena, selected->positions.items, count * sizeof(uint16_t));
            qsort_r(shuffled.positions.items, count, sizeof(uint16_t), by_rank,
                    &(struct ranking){seed, selected->pack->first, order});
            arena_push(arena, &packs, shuffled);
        }
        struct pass pass = {.packs = &packs, .new_jit_for_each_pack = true};
        if (!(orders->results[order] = pass_compile(engine, pass, compile_reference, arena, error)))
            return false;
    }
    return true;
}

struct ordered_results orders_of(const struct orders *orders, struct engine *engine, struct task task)
{
    const struct selected_pack *selected = &engine_selection(engine)->packs.items[task.group];
    struct ordered_results ordered = {.first = selected_id(selected, 0).index,
                                      .last = selected_id(selected, (uint32_t)selected->positions.count - 1).index};
    for (size_t order = 0; order < ORDER_COUNT; order++)
        ordered.items[order] = orders->results[order][task.group][selected->positions.items[task.item]];
    return ordered;
}
