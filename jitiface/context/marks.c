// Finds methods' attributes and marks in calls and contexts.
#include "jitiface/context/marks.h"

#include "jitiface/context/walk.h"

struct method_attributes call_attributes(const struct call *call)
{
    const struct interface *interface = call->interface;
    if (call->query->traits.hook == HOOK_ATTRIBUTES)
        return (struct method_attributes){ARGUMENT(call, method), call->frame[0]};
    if (call->query->traits.hook != HOOK_CALL_INFO)
        return (struct method_attributes){0};
    return (struct method_attributes){
        field_read(interface->fields.CORINFO_CALL_INFO_hMethod, POINTER_ARGUMENT(call, result)),
        field_read(interface->fields.CORINFO_CALL_INFO_methodFlags, POINTER_ARGUMENT(call, result))};
}

void call_set_attributes(const struct call *call, uint64_t attributes)
{
    if (call->query->traits.hook == HOOK_ATTRIBUTES)
        call->frame[0] = attributes;
    else
        field_write(call->interface->fields.CORINFO_CALL_INFO_methodFlags, POINTER_ARGUMENT(call, result), attributes);
}

struct method_attributes entry_attributes(const struct interface *interface, const struct entry *entry)
{
    enum hook hook = entry->status == ENTRY_ANSWERED ? interface->queries.items[entry->query].traits.hook : HOOK_NONE;
    if (hook == HOOK_ATTRIBUTES && entry->key_words == 1 && entry->answer_words == 1)
        return (struct method_attributes){entry->words[0], entry->words[1]};
    if (hook != HOOK_CALL_INFO)
        return (struct method_attributes){0};
    return (struct method_attributes){entry_value(interface, entry, PART_ANSWER, "hMethod"),
                                      entry_value(interface, entry, PART_ANSWER, "methodFlags")};
}

uint64_t entry_marked_method(const struct interface *interface, const struct entry *entry)
{
    bool is_mark = entry->query == interface->known.setMethodAttribs->index && entry->key_words == 2 &&
                   entry->words[1] & interface->constants.CORINFO_FLG_BAD_INLINEE;
    return is_mark ? entry->words[0] : 0;
}

bool context_shows_inlinable(const struct context *context, uint64_t method)
{
    const struct interface *interface = context->process->interface;
    for (uint32_t i = 0; i < context->count; i++) {
        struct method_attributes said = entry_attributes(interface, context->entries[i]);
        if (said.method == method && !(said.attributes & interface->constants.CORINFO_FLG_DONT_INLINE))
            return true;
    }
    return false;
}

inherited_marks context_marks(const struct context *context, struct arena *arena)
{
    const struct interface *interface = context->process->interface;
    inherited_marks marks = {0};
    bool has_marks = interface->marked_earlier && interface_supports(interface, FOR_MARKS);
    for (uint32_t i = 0; has_marks && i < context->count; i++) {
        const struct entry *entry = context->entries[i];
        if (entry->query == interface->marked_earlier->index && entry->key_words)
            arena_push(
                arena, &marks,
                (struct inherited_mark){.method = entry->words[0],
                                        .stands = true,
                                        .knows_can_inline = entry_value(interface, entry, PART_ANSWER, "return"),
                                        .can_inline = (uint32_t)entry_value(interface, entry, PART_ANSWER, "canInline"),
                                        .entry = entry});
    }
    return marks;
}

struct inherited_mark *find_mark(const inherited_marks *marks, uint64_t method)
{
    return vector_find(mark, marks, mark->method == method);
}

struct mark_use *find_mark_use(const mark_uses *uses, uint64_t method)
{
    return vector_find(use, uses, use->method == method);
}

bool marks_restore(inherited_marks *marks, const mark_uses *uses)
{
    bool any = false;
    vector_each (use, uses) {
        struct inherited_mark *mark = use->made && use->tried ? find_mark(marks, use->method) : NULL;
        if (mark && !mark->stands) {
            mark->stands = true;
            any = true;
        }
    }
    return any;
}
