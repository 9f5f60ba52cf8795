// Keeps each bad-inlinee mark with a copy of the answers behind it, and adds those to the contexts that inherit it.
#include "collections/recorder/marks.h"

#include "collections/recorder/internal.h"
#include "jitiface/context/walk.h"

struct known_mark {
    struct known_mark *next;
    uint64_t method;
    uint32_t can_inline;
    uint64_t module;       // That answer holds only in modules that wrap exceptions as this one does; or 0.
    bool like_probes;      // Those of the probes do.
    uint32_t remade_by;    // A bit for each extra JIT that made it too.
    struct buffer answers; // Entries, one after another.
};

static struct known_mark **bucket_of(const struct recording *recording, uint64_t method)
{
    struct mark_table *table = &recording->jit->marks;
    return &table->buckets[key_hash(0, method) % COUNT_OF(table->buckets)];
}

static struct known_mark *find_known_mark(const struct recording *recording, uint64_t method)
{
    struct known_mark *mark = __atomic_load_n(bucket_of(recording, method), __ATOMIC_ACQUIRE);
    while (mark && mark->method != method)
        mark = mark->next;
    return mark;
}

// The runtime inlines a method with handlers only if its module and the root's agree on wrapping what is thrown in an
// Exception. So a pass shows that they agree, though a refusal can have other causes.
static bool may_inline(struct recording *recording, uint64_t method)
{
    const struct interface *interface = recording->interface;
    return (uint32_t)recording_peek(recording, interface->known.canInline, ARGUMENTS(recording->method, method)) ==
           interface->constants.INLINE_PASS;
}

static bool wraps_like_probes(struct recording *recording)
{
    struct mark_table *table = &recording->jit->marks;
    for (size_t i = 0; i < COUNT_OF(table->probes); i++) {
        uint64_t probe = __atomic_load_n(&table->probes[i], __ATOMIC_ACQUIRE);
        if (probe && may_inline(recording, probe))
            return true;
    }
    return false;
}

void marks_offer_probe(struct recording *recording)
{
    const struct interface *interface = recording->interface;
    struct mark_table *table = &recording->jit->marks;
    uint64_t method = recording->method, none = 0;
    // In some releases, shared code does not show whether its generic definition is collectible.
    if (!interface_supports(interface, FOR_MARKS) ||
        !field_read(interface->fields.CORINFO_METHOD_INFO_EHcount, recording->method_info) ||
        recording_peek(recording, interface->known.getMethodAttribs, ARGUMENTS(method)) &
            interface->constants.CORINFO_FLG_SHAREDINST ||
        !may_inline(recording, method))
        return;
    if (__atomic_compare_exchange_n(&table->probes[0], &none, method, false, __ATOMIC_RELEASE, __ATOMIC_RELAXED)) {
        __atomic_store_n(&table->first_probe_module, recording->state.marks.module, __ATOMIC_RELAXED);
    } else if (wraps_like_probes(recording)) {
        uint32_t number = __atomic_add_fetch(&table->probes_added, 1, __ATOMIC_RELAXED);
        __atomic_store_n(&table->probes[number % COUNT_OF(table->probes)], method, __ATOMIC_RELEASE);
    }
}

static bool answer_holds(struct recording *recording, const struct known_mark *mark)
{
    bool like_probes = mark->like_probes ||
                       mark->module == __atomic_load_n(&recording->jit->marks.first_probe_module, __ATOMIC_RELAXED);
    return !mark->module || mark->module == recording->state.marks.module ||
           (like_probes && wraps_like_probes(recording));
}

static bool shows_dont_inline(struct recording *recording, uint64_t method)
{
    const struct interface *interface = recording->interface;
    return recording_peek(recording, interface->known.getMethodAttribs, ARGUMENTS(method)) &
           interface->constants.CORINFO_FLG_DONT_INLINE;
}

struct unmarked_answer marks_can_inline(struct recording *recording, uint64_t method)
{
    const struct known_mark *mark = find_known_mark(recording, method);
    if (!mark || !shows_dont_inline(recording, method))
        return (struct unmarked_answer){0};
    return (struct unmarked_answer){true, answer_holds(recording, mark), mark->can_inline};
}

void marks_begin(struct recording *recording)
{
    struct mark_notes *notes = &recording->state.marks;
    notes->asked.count = notes->attempts.count = notes->made.count = notes->seen.count = 0;
    notes->module = field_read(recording->interface->fields.CORINFO_METHOD_INFO_scope, recording->method_info);
}

// An attempt's answers end where the next attempt begins; but in the last, those nested in it count too.
static void copy_answers(const struct recording *recording, struct known_mark *mark)
{
    const struct interface *interface = recording->interface;
    const struct mark_notes *notes = &recording->state.marks;
    size_t end = notes->asked.count, copied = 0;
    for (size_t i = notes->attempts.count; i-- && copied < 2;) {
        struct inline_attempt attempt = notes->attempts.items[i];
        copied += attempt.inlinee == mark->method;
        for (size_t at = attempt.first_asked; attempt.inlinee == mark->method && at < end; at++) {
            const struct entry *entry = notes->asked.items[at];
            if (interface->queries.items[entry->query].traits.acts || entry->query == interface->known.canInline->index)
                continue;
            // Whether a method with handlers can be inlined depends on how the root's module wraps exceptions.
            if (entry->key_words && entry->words[0] == mark->method &&
                entry_value(interface, entry, PART_ANSWER, "EHcount"))
                mark->module = notes->module;
            if (!entry_is_private(interface, entry, PART_KEY) && !entry_is_private(interface, entry, PART_ANSWER))
                buffer_append(&mark->answers, entry, entry_size(entry));
        }
        end = copied ? attempt.first_asked : end;
    }
}

struct marking {
    struct recording *recording;
    uint64_t method;
};

// Once a method is marked, the runtime no longer tells whether it would have let it be inlined.
static void remember_mark(void *state)
{
    struct recording *recording = ((struct marking *)state)->recording;
    uint64_t method = ((struct marking *)state)->method;
    const struct interface *interface = recording->interface;
    if (shows_dont_inline(recording, method))
        return;
    uint32_t can_inline =
        (uint32_t)recording_peek(recording, interface->known.canInline, ARGUMENTS(recording->method, method));
    vector_push(&recording->state.marks.made, method);
    struct known_mark *mark = allocate_zeroed(1, sizeof *mark), **bucket = bucket_of(recording, method);
    *mark = (struct known_mark){.method = method, .can_inline = can_inline};
    copy_answers(recording, mark);
    mark->like_probes = mark->module && wraps_like_probes(recording);
    while (!__atomic_compare_exchange_n(bucket, &mark->next, mark, true, __ATOMIC_RELEASE, __ATOMIC_RELAXED))
        continue;
}

void marks_before_notification(struct recording *recording, const struct call *call)
{
    struct mark_notes *notes = &recording->state.marks;
    if (call->query->traits.hook == HOOK_BEGIN_INLINING)
        vector_push(&notes->attempts, (struct inline_attempt){ARGUMENT(call, inlinee), notes->asked.count});
    else if (call->query->traits.hook == HOOK_MARK &&
             ARGUMENT(call, marks) & call->interface->constants.CORINFO_FLG_BAD_INLINEE &&
             interface_supports(call->interface, FOR_MARKS) && !recording->state.ahead_of_time)
        recording_run_trapped(recording, remember_mark, &(struct marking){recording, ARGUMENT(call, method)});
}

void marks_after_answer(struct recording *recording, const struct call *call, const struct entry *entry)
{
    struct mark_notes *notes = &recording->state.marks;
    const struct interface *interface = call->interface;
    if (entry && notes->attempts.count)
        vector_push(&notes->asked, entry);
    if (!call->query->traits.hook || !recording->state.may_inline)
        return;
    struct method_attributes said = call_attributes(call);
    bool is_call = call->query->traits.hook == HOOK_CALL_INFO;
    if (!(said.attributes & interface->constants.CORINFO_FLG_DONT_INLINE) ||
        (said.method == recording->method && !is_call))
        return;
    if (vector_find(made, &notes->made, *made == said.method))
        return;
    const struct known_mark *mark = find_known_mark(recording, said.method);
    const void *info = POINTER_ARGUMENT(call, result);
    if (mark)
        vector_push(&notes->seen,
                    (struct seen_mark){
                        mark, is_call ? field_read(interface->fields.CORINFO_CALL_INFO_contextHandle, info) : 0});
}

// What holds for the whole process is copied, and so is what the runtime said of a token. A query of a few plain
// words is asked again.
static void add_answer(struct recording *recording, const struct entry *entry)
{
    const struct query *query = &recording->interface->queries.items[entry->query];
    if (answers_find(&recording->answers, entry_key(entry))->entry)
        return;
    if (query->traits.lifetime == LIFETIME_PROCESS ||
        (query->traits.lifetime == LIFETIME_VOLATILE && query->traits.subject)) {
        recording->words.size = 0;
        buffer_append(&recording->words, entry->words, entry_size(entry) - sizeof *entry);
        recording_add_entry(recording, entry_key(entry), entry->status);
    } else if (query->plain_key && query->plain_answer) {
        uint64_t frame[FRAME_WORDS] = {0};
        copy_bytes(frame + 1, entry->words, entry->key_words * sizeof *frame);
        recording_ask(recording, query, frame);
    }
}

// What the JIT asks about an inline candidate depends on the generic context of the call.
static void ask_about_call(struct recording *recording, uint64_t method, uint64_t context)
{
    const struct known_queries *queries = &recording->interface->known;
    void *info = arena_allocate(&recording->arena, 1, recording->interface->fields.CORINFO_METHOD_INFO_ftn.owner_size);
    uint64_t *frame = ARGUMENTS(method, as_word(info), context);
    if (recording_ask(recording, queries->getMethodInfo, frame) && (uint8_t)frame[0])
        recording_ask(recording, queries->initClass, ARGUMENTS(0, method, context));
}

static void add_mark(struct recording *recording, struct seen_mark seen)
{
    const struct known_mark *mark = seen.mark;
    recording_keep(recording, recording->interface->marked_earlier,
                   (uint64_t[FRAME_WORDS]){answer_holds(recording, mark), mark->method, as_word(&mark->can_inline)});
    for (size_t at = 0; at < mark->answers.size; at += entry_size((const struct entry *)(mark->answers.bytes + at)))
        add_answer(recording, (const struct entry *)(mark->answers.bytes + at));
    if (seen.context)
        ask_about_call(recording, mark->method, seen.context);
}

void marks_add_to_context(struct recording *recording)
{
    struct mark_notes *notes = &recording->state.marks;
    while (notes->seen.count && recording->interface->marked_earlier)
        add_mark(recording, notes->seen.items[--notes->seen.count]);
}

void marks_note_remade(struct recording *recording, uint32_t extra, const mark_uses *uses)
{
    vector_each (made, &recording->state.marks.made) {
        const struct mark_use *use = find_mark_use(uses, *made);
        struct known_mark *mark = use && use->made ? find_known_mark(recording, *made) : NULL;
        if (mark)
            __atomic_or_fetch(&mark->remade_by, 1U << extra, __ATOMIC_RELAXED);
    }
}

bool marks_lift_for_extra(struct recording *recording, uint32_t extra, inherited_marks *marks)
{
    bool any = false;
    vector_each (mark, marks) {
        const struct known_mark *known = find_known_mark(recording, mark->method);
        mark->stands = known && __atomic_load_n(&known->remade_by, __ATOMIC_RELAXED) >> extra & 1;
        any |= !mark->stands;
    }
    return any;
}
