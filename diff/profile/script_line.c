// Splits a line of `perf script` into fields. perf prints those that were chosen in this order:
//
//     COMM  PID/TID  [CPU]  MISC  TIME:  PERIOD  EVENT:  ADDR  IP  SYMBOL  (FILE)  BRANCHES
//
// COMM and SYMBOL are free text. Bare numbers differ in the width that perf pads them to: 16 columns for an address, 10
// for a period, 5 or 7 for an id. With a call chain, IP, SYMBOL and FILE move to one line for each frame, after a tab.
#include "diff/profile/internal.h"

enum {
    ADDRESS_WIDTH = 17, // With the blank before it.
    PERIOD_WIDTH = 10,
    ID_WIDTH = 5,
    WORD_LIMIT = 32, // More than can precede the address.
};

static const char DOUBLE_MAPPER[] = "/memfd:doublemapper";

// One more than each digit's value.
static const uint8_t hex_digits[256] = {
    ['0'] = 1,  ['1'] = 2,  ['2'] = 3,  ['3'] = 4,  ['4'] = 5,  ['5'] = 6,  ['6'] = 7,  ['7'] = 8,
    ['8'] = 9,  ['9'] = 10, ['a'] = 11, ['b'] = 12, ['c'] = 13, ['d'] = 14, ['e'] = 15, ['f'] = 16,
    ['A'] = 11, ['B'] = 12, ['C'] = 13, ['D'] = 14, ['E'] = 15, ['F'] = 16,
};

static bool is_digit(char character)
{
    return character >= '0' && character <= '9';
}

static bool is_blank(char character)
{
    return character == ' ' || character == '\t';
}

static const char *skip_blanks(const char *text)
{
    while (is_blank(*text))
        text++;
    return text;
}

static const char *skip_word(const char *text)
{
    while ((uint8_t)*text > ' ' || (*text && !is_blank(*text)))
        text++;
    return text;
}

// These return what follows the thing that they read, or NULL where it is not there. They pass a NULL on.

static const char *read_text(const char *text, const char *expected)
{
    return text && starts_with(text, expected) ? text + strlen(expected) : NULL;
}

static const char *read_hex(const char *text, uint64_t *value)
{
    if (!text)
        return NULL;
    const char *at = text;
    uint64_t sum = 0;
    for (unsigned digit; (digit = hex_digits[(uint8_t)*at]); at++)
        sum = sum << 4 | (digit - 1);
    *value = sum;
    return at > text && at - text <= 16 ? at : NULL;
}

static bool has_hex_prefix(const char *text)
{
    return text[0] == '0' && (text[1] | 0x20) == 'x';
}

static const char *read_prefixed_hex(const char *text, uint64_t *value)
{
    return read_hex(text && has_hex_prefix(text) ? text + 2 : text, value);
}

static const char *read_decimal(const char *text, uint64_t *value)
{
    if (!text || !is_digit(*text))
        return NULL;
    for (*value = 0; is_digit(*text); text++)
        *value = *value * 10 + (uint64_t)(*text - '0');
    return text;
}

// perf prints -1 for a task that it does not know.
static const char *read_id(const char *text, uint32_t *id)
{
    uint64_t value = 0;
    const char *end = text && *text == '-' ? read_text(text, "-1") : read_decimal(text, &value);
    *id = (uint32_t)value;
    return value <= INT32_MAX ? end : NULL;
}

static const char *read_time(const char *text, uint64_t *microseconds)
{
    text = read_decimal(text, microseconds);
    if (!text || *text++ != '.')
        return NULL;
    for (int i = 0; i < 6; i++)
        *microseconds = *microseconds * 10 + (is_digit(*text) ? (uint64_t)(*text++ - '0') : 0);
    while (is_digit(*text))
        text++;
    return read_text(text, ":");
}

// With the field "dso", each address of a branch is followed by "(FILE)", and FILE may hold slashes and brackets.
static const char *read_branch_address(const char *text, uint64_t *address)
{
    text = text && has_hex_prefix(text) ? read_hex(text + 2, address) : NULL;
    if (text && *text == '(') {
        text = strstr(text, ")/");
        return text ? text + 2 : NULL;
    }
    return text && *text == '/' ? text + 1 : NULL;
}

// The fields that perf can print after a branch stack or a call chain.
static bool is_trailing_field(const char *text)
{
    return starts_with(text, "ilen:") || starts_with(text, "insn:") || starts_with(text, "IPC:");
}

bool script_branch_parse(const char **text, uint64_t *from, uint64_t *to, struct error *error)
{
    const char *flags = read_branch_address(read_branch_address(*text, from), to);
    if (!flags || !*flags || is_blank(*flags))
        return fail(error, "a branch is damaged; expected 0xFROM/0xTO/FLAGS");
    const char *next = skip_blanks(skip_word(flags));
    *text = *next && (*next == '0' || !is_trailing_field(next)) ? next : NULL;
    return true;
}

static bool starts_branch(const char *text)
{
    uint64_t address;
    const char *end = has_hex_prefix(text) ? read_hex(text + 2, &address) : NULL;
    return end && (*end == '/' || *end == '(');
}

// The file behind an address tells how to read it, or which process it is of.
static void parse_file(const char *text, const char *end, struct script_line *line)
{
    if (end[-1] != ')')
        return;
    const char *slash = memrchr(text, '/', (size_t)(end - text));
    uint32_t process;
    line->double_mapped = read_text(slash, DOUBLE_MAPPER) != NULL;
    if (!line->process && read_text(read_id(read_text(slash, "/perf-"), &process), ".map"))
        line->process = process;
}

static bool parse_mapping(const char *text, struct script_line *line)
{
    text = read_id(read_text(read_id(skip_blanks(skip_word(text)), &line->process), "/"), &line->thread);
    text = read_prefixed_hex(read_text(text, ": ["), &line->address);
    text = read_prefixed_hex(read_text(text, "("), &line->size);
    text = read_prefixed_hex(read_text(text, ") @ "), &line->offset);
    line->double_mapped = text && strstr(text, DOUBLE_MAPPER);
    return text != NULL;
}

// Events matter for the process that a thread belongs to, and for where code is mapped.
static bool parse_event(const char *name, struct script_line *line, struct error *error)
{
    *line = (struct script_line){.kind = LINE_EVENT};
    bool ok = true;
    if (starts_with(name, "MMAP"))
        ok = parse_mapping(name, line);
    else if (starts_with(name, "FORK"))
        ok = read_id(read_text(read_id(read_text(name, "FORK("), &line->process), ":"), &line->thread);
    else if (starts_with(name, "COMM"))
        ok = read_id(read_text(read_id(read_text(strrchr(name, ':'), ":"), &line->process), "/"), &line->thread);
    return ok || fail(error, "the PERF_RECORD_%.4s event is damaged", name);
}

struct word {
    const char *start, *end;
    size_t width; // With the blanks before it.
};

struct words {
    struct word items[WORD_LIMIT];
    size_t count;
    // Positions in `items`, or WORD_LIMIT.
    size_t time, event, address;
};

static bool is_decimal(const struct word *word)
{
    uint64_t value;
    return read_decimal(word->start, &value) == word->end;
}

// Text that has lost its padding is still understood where the number is too long for a period, or follows the event.
static bool is_address(const struct words *words, const struct word *word, uint64_t *address)
{
    bool unpadded =
        words->address == WORD_LIMIT && (word->end - word->start > PERIOD_WIDTH || words->event + 1 == words->count);
    return (word->width >= ADDRESS_WIDTH || unpadded) && read_hex(word->start, address) == word->end;
}

static void add_word(struct words *words, struct word word, struct script_line *line)
{
    uint64_t value;
    if (word.end[-1] != ':') {
        // The last address is the instruction's; one before it is the field "addr".
        if (is_address(words, &word, &value)) {
            words->address = words->count;
            line->address = value;
        }
    } else if (words->time == WORD_LIMIT && read_time(word.start, &value) == word.end) {
        words->time = words->count;
        words->event = words->address = WORD_LIMIT; // Whatever came before was part of the command's name.
        line->time = value;
    } else if (words->address == WORD_LIMIT && words->event == WORD_LIMIT) {
        words->event = words->count;
    }
    words->items[words->count++] = word;
}

static bool is_cpu_or_misc(const struct word *word)
{
    return (*word->start == '[' && word->end[-1] == ']') || word->start + strspn(word->start, "KUHGgMESp") == word->end;
}

// The ids are the last thing before the time, but for fields of other forms.
static void parse_ids(const struct words *words, struct script_line *line)
{
    size_t at = MIN(MIN(words->time, words->event), MIN(words->address, words->count));
    if (words->time == WORD_LIMIT && at && is_decimal(&words->items[at - 1]) &&
        words->items[at - 1].width >= PERIOD_WIDTH)
        at--;
    while (at && is_cpu_or_misc(&words->items[at - 1]))
        at--;
    if (!at)
        return;
    const struct word *word = &words->items[at - 1];
    uint32_t first, second;
    const char *rest = read_id(word->start, &first);
    if (rest == word->end && word->width >= ID_WIDTH) {
        line->thread = first;
    } else if (read_id(read_text(rest, "/"), &second) == word->end) {
        line->process = first;
        line->thread = second;
    }
}

// "  file.c:12" or "  file[address]", under the field "srcline".
static bool is_source_line(const char *text, const char *end)
{
    const char *last = end - 1;
    while (last > text && is_digit(*last))
        last--;
    return starts_with(text, "  ") && !is_blank(text[2]) &&
           (end[-1] == ']' || (*last == ':' && last < end - 1) || ends_with(text, "(inlined)"));
}

static bool finish_sample(const char *text, const char *end, const struct words *words, struct script_line *line,
                          struct error *error)
{
    line->has_address = words->address != WORD_LIMIT;
    if (!words->count || (!line->has_address && words->time == WORD_LIMIT && is_source_line(text, end))) {
        line->kind = words->count ? LINE_REMARK : LINE_BRANCHES;
        return true;
    }
    if (words->event != WORD_LIMIT && is_digit(*words->items[words->event].start))
        return fail(error, "the time is damaged");
    parse_ids(words, line);
    parse_file(text, end, line);
    line->kind = LINE_SAMPLE;
    line->has_fields = line->thread || words->time != WORD_LIMIT || words->event != WORD_LIMIT;
    return true;
}

static bool parse_words(const char *text, struct script_line *line, struct error *error)
{
    struct words words;
    words.count = 0;
    words.time = words.event = words.address = WORD_LIMIT;
    const char *end = text;
    for (const char *start; *(start = skip_blanks(end));) {
        if (starts_branch(start)) {
            line->branches = start;
            break;
        }
        if (*start == 'P' && starts_with(start, "PERF_RECORD_"))
            return parse_event(start + strlen("PERF_RECORD_"), line, error);
        struct word word = {start, skip_word(start), 0};
        word.width = (size_t)(word.end - end);
        end = word.end;
        if (words.count < WORD_LIMIT - 1)
            add_word(&words, word, line);
    }
    return finish_sample(text, end, &words, line, error);
}

bool script_line_parse(const char *text, const char *end, bool in_chain, struct script_line *line, struct error *error)
{
    *line = (struct script_line){.kind = text == end ? LINE_BLANK : LINE_REMARK};
    const char *start = skip_blanks(text);
    if (text == end || *text == '#' || *text == '|' || is_trailing_field(start))
        return true;
    uint64_t address;
    const char *rest = read_hex(start, &address);
    bool is_number = rest && (!*rest || is_blank(*rest));
    // An editor may have turned a frame's tab into spaces.
    if (is_number && (*text == '\t' || (in_chain && rest - text > ADDRESS_WIDTH))) {
        *line = (struct script_line){.kind = LINE_FRAME, .address = address, .has_address = true};
        parse_file(rest, end, line);
        return true;
    }
    if (*text == '\t' && in_chain && !starts_branch(start))
        return fail(error, "a frame of the call chain does not begin with an address");
    return parse_words(text, line, error);
}
