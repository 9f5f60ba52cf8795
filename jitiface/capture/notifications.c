// Keeps an output's list of notifications.
#include "jitiface/capture/internal.h"

void notify_call(struct output *output, const struct call *call, struct arena *arena)
{
    const struct query *query = call->query;
    const struct comparison *comparison = &query->traits.comparison;
    if (!query->compared.count && query->traits.hook)
        return;
    LOCAL_BUFFER(words);
    if (!call_read(call, &query->compared, &words)) {
        notify_number(output, "an argument is past the size limit, in slot", comparison->part, query->index, arena);
    } else if (query->traits.hook == HOOK_REPORT) {
        for (size_t at = 0; at < words.size; at += sizeof(uint64_t))
            arena_push(arena, &output->other_reports, read_number(words.bytes + at, sizeof(uint64_t)));
    } else {
        bool before_allocation = !comparison->unordered && !output->blocks.count && query->traits.hook != HOOK_CODE &&
                                 query->traits.role == ROLE_NOTIFICATION;
        arena_push(arena, &output->notifications,
                   (struct notification){query->name, &query->compared, comparison->part, comparison->unordered,
                                         comparison->ahead_of_time, before_allocation,
                                         (uint32_t)(words.size / sizeof(uint64_t)),
                                         arena_copy(arena, words.bytes, words.size)});
    }
}

void notify_number(struct output *output, const char *name, enum output_part part, uint64_t number, struct arena *arena)
{
    arena_push(
        arena, &output->notifications,
        (struct notification){name, .part = part, .count = 1, .words = arena_copy(arena, &number, sizeof number)});
}

static bool is_mark(const struct notification *notification, const struct interface *interface)
{
    return notification->plan == &interface->known.setMethodAttribs->compared;
}

void forget_last_mark(struct output *output, const struct interface *interface, uint64_t method)
{
    if (!output->notifications.count)
        return;
    const struct notification *last = &output->notifications.items[output->notifications.count - 1];
    if (is_mark(last, interface) && last->count == 2 && last->words[0] == method &&
        last->words[1] == interface->constants.CORINFO_FLG_BAD_INLINEE)
        output->notifications.count--;
}

void forget_failed_inline(struct output *output, const struct interface *interface, size_t first)
{
    size_t kept = MIN(first, output->notifications.count);
    for (size_t i = kept; i < output->notifications.count; i++) {
        const struct notification *notification = &output->notifications.items[i];
        if (!notification->unordered || notification->only_ahead_of_time || is_mark(notification, interface))
            output->notifications.items[kept++] = *notification;
    }
    output->notifications.count = kept;
}

void forget_ahead_of_time_notifications(struct output *output)
{
    size_t kept = 0;
    vector_each (notification, &output->notifications)
        if (!notification->only_ahead_of_time)
            output->notifications.items[kept++] = *notification;
    output->notifications.count = kept;
}
