// Parses lists of context numbers.
#include "collections/selection/selection.h"

#include "support/file.h"

enum {
    MAX_LIST_BYTES = 256 << 20,
};

static bool parse_range(index_list *list, char *word, struct error *error)
{
    char *dash = strchr(word, '-');
    uint64_t first, last;
    if (dash)
        *dash = '\0';
    bool valid = parse_unsigned(word, 10, &first) && parse_unsigned(dash ? dash + 1 : word, 10, &last);
    if (dash)
        *dash = '-';
    if (!valid || first < 1 || first > last || last >= UINT32_MAX)
        return fail(error, "expected a context's number, from 1, or a range such as 4-9, not \"%.40s\"", word);
    vector_push(list, (struct index_range){(uint32_t)first, (uint32_t)last});
    return true;
}

static int by_first(const void *a, const void *b)
{
    return COMPARE(((const struct index_range *)a)->first, ((const struct index_range *)b)->first);
}

bool index_list_parse(index_list *list, char *text, struct error *error)
{
    bool has_lines = strpbrk(text, "\r\n");
    struct lines lines = lines_of(text);
    for (char *line; (line = lines_next(&lines));) {
        line[strcspn(line, "#")] = '\0';
        for (char *word; (word = strsep(&line, ", \t"));)
            if (*word && !parse_range(list, word, error))
                return has_lines && fail_within(error, "line %u", lines.number);
    }
    if (!list->count)
        return fail(error, "it names no context");
    vector_sort(list, by_first);
    struct index_range *last = list->items;
    vector_each (range, list) {
        if (range->first > last->last)
            *++last = *range;
        last->last = MAX(last->last, range->last);
    }
    list->count = (size_t)(last - list->items) + 1;
    return true;
}

bool index_list_read(index_list *list, const char *given, struct error *error)
{
    LOCAL_BUFFER(text);
    bool is_list = !given[strspn(given, "0123456789,- ")];
    if (is_list)
        buffer_text(&text, given);
    return (is_list || file_read_text(given, MAX_LIST_BYTES, &text, error)) &&
           (index_list_parse(list, buffer_string(&text), error) || fail_within(error, "%s", is_list ? "-c" : given));
}
