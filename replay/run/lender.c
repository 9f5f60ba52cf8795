// Keeps what it has read of several processes, since a store's packs may go back and forth between them.
#include "replay/run/lender.h"

enum {
    MAX_IDLE_BYTES = 16 << 20,
    MAX_IDLE_PROCESSES = 64,
};

void lender_free(struct lender *lender)
{
    vector_each (loaded, &lender->loaded)
        lending_free(loaded->lending);
    vector_free(&lender->loaded);
}

static const struct lending *lending_in_hand(struct lender *lender)
{
    size_t idle_bytes = 0;
    vector_each (loaded, &lender->loaded) {
        if (loaded->process == lender->process)
            return loaded->lending;
        idle_bytes += lending_size(loaded->lending);
    }
    if (idle_bytes > MAX_IDLE_BYTES || lender->loaded.count > MAX_IDLE_PROCESSES)
        lender_free(lender);
    struct lending *lending = lending_load(lender->store, lender->process, &lender->error);
    lender->failed = !lending;
    if (lending)
        vector_push(&lender->loaded, (struct loaded_lending){lender->process, lending});
    return lending;
}

const struct entry *lender_borrow(void *lender, const struct context *context, struct key key)
{
    struct lender *self = lender;
    // A context that was given a process of its own has handles of its own too.
    bool borrows = context->process == self->process && context_can_borrow(context) && !self->failed;
    const struct lending *lending = borrows ? lending_in_hand(self) : NULL;
    struct loan loan = lending ? lending_answer(lending, context, self->index, key, self->arena) : (struct loan){0};
    self->made_up += loan.made_up;
    return loan.entry;
}
