// Prints words by their kinds. Fields of a struct that are zero are left out, since most are.
#include "jitiface/context/print.h"

#include "jitiface/context/walk.h"
#include "support/escape.h"

#include <inttypes.h>

enum {
    MAX_PRINTED_BYTES = 64,
};

struct printer {
    struct buffer *out;
    const struct interface *interface;
    unsigned depth;
    bool after_item;
};

static void print_value(struct printer *printer, const struct step *step, uint64_t value)
{
    const char *helper = step->kind == VALUE_HELPER && printer->interface ? abi_constant_name(&printer->interface->abi,
                                                                                              "CorInfoHelpFunc", value)
                                                                          : NULL;
    unsigned unused_bits = 64 - 8 * step->size;
    if (helper)
        buffer_text(printer->out, helper);
    else if (step->kind == VALUE_SIGNED)
        buffer_printf(printer->out, "%" PRId64, (int64_t)(value << unused_bits) >> unused_bits);
    else if (value == 0 || (step->kind == VALUE_UNSIGNED && value <= UINT16_MAX))
        buffer_printf(printer->out, "%" PRIu64, value);
    else
        buffer_printf(printer->out, "0x%" PRIx64, value);
}

static void print_bytes(struct buffer *out, const struct visit *visit)
{
    if (visit->step->kind != VALUE_TEXT) {
        buffer_byte(out, '<');
        for (size_t i = 0; i < MIN(visit->size, MAX_PRINTED_BYTES); i++)
            buffer_printf(out, "%02x", visit->bytes[i]);
        if (visit->size > MAX_PRINTED_BYTES)
            buffer_printf(out, "... %zu bytes", visit->size);
        buffer_byte(out, '>');
        return;
    }
    LOCAL_BUFFER(text);
    if (visit->step->size == 2)
        append_utf16_as_utf8(&text, (const uint16_t *)visit->bytes, visit->size / 2);
    else
        buffer_append(&text, visit->bytes, visit->size);
    buffer_byte(out, '"');
    escape_line(out, buffer_string(&text));
    buffer_byte(out, '"');
}

static void print_visit(void *state, const struct visit *visit)
{
    struct printer *printer = state;
    const struct step *step = visit->step;
    bool is_pointee = step->code == STEP_POINTEE;
    bool bracketed = !is_pointee || (step->body && *step[1].name);
    if (visit->event == VISIT_CLOSE) {
        buffer_text(printer->out, !bracketed ? "" : is_pointee ? "}" : "]");
        printer->depth--;
        printer->after_item = true;
        return;
    }
    if (printer->depth && *step->name && !*visit->word)
        return;
    buffer_printf(printer->out, "%s%s%s", printer->after_item ? " " : "", step->name, *step->name ? "=" : "");
    printer->after_item = visit->event != VISIT_OPEN;
    if (visit->event == VISIT_VALUE) {
        print_value(printer, step, *visit->word);
    } else if (visit->event == VISIT_BYTES) {
        print_bytes(printer->out, visit);
    } else if (visit->event == VISIT_NULL) {
        buffer_text(printer->out, "null");
    } else {
        buffer_text(printer->out, !step->body ? "?" : !bracketed ? "" : is_pointee ? "{" : "[");
        printer->depth++;
    }
}

void key_print(struct buffer *out, const struct interface *interface, struct key key)
{
    const struct query *query = &interface->queries.items[key.query];
    struct printer printer = {.out = out, .interface = interface};
    buffer_printf(out, "%s(", query->name);
    plan_walk(&query->key, key.words, key.count, print_visit, &printer);
    buffer_byte(out, ')');
}

void notification_print(struct buffer *out, const struct notification *notification)
{
    if (!notification->plan) {
        buffer_printf(out, "%s %" PRId64, notification->name, (int64_t)notification->words[0]);
        return;
    }
    buffer_printf(out, "%s(", notification->name);
    plan_walk(notification->plan, notification->words, notification->count, print_visit, &(struct printer){.out = out});
    buffer_text(out, notification->before_allocation ? ") before allocMem" : ")");
}

void entry_print(struct buffer *out, const struct interface *interface, const struct entry *entry)
{
    struct printer printer = {.out = out, .interface = interface};
    key_print(out, interface, entry_key(entry));
    if (entry->from_ask)
        buffer_printf(out, " from ask %" PRIu64 " on", entry->from_ask + 1);
    if (entry->status != ENTRY_ANSWERED)
        buffer_text(out, entry->status == ENTRY_THREW ? " throws" : " is undescribed");
    buffer_text(out, entry->answer_words ? " -> " : "");
    entry_walk(interface, entry, PART_ANSWER, print_visit, &printer);
}
