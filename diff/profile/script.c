// Cuts the input into lines and gathers the lines into samples. A sample is one line, or with a call chain: a first
// line, a line for each frame, a line with any branch stack, and a blank line. Under "-F ip" the first line is empty.
#include "diff/profile/internal.h"

#include <inttypes.h>
#include <stdio.h>

enum {
    CHUNK = 64 << 10,
};

// The sample being gathered.
struct pending {
    uint64_t line_number; // 0 where there is none.
    struct sample_source at;
    bool has_first_line, has_fields, is_chain, ended_by_blank;
};

struct parser {
    const struct code_map *code;
    sample_taker *take;
    void *state;
    struct error *error;
    uint64_t line_number; // After a failure, of the line at fault.
    struct threads threads;
    struct pending pending;
    struct trace_sample sample;
};

static void locate(struct parser *parser, struct trace_address *address, uint64_t back)
{
    address->location = threads_locate(&parser->threads, parser->code, parser->pending.at, address->address - back);
    address->location.offset += address->location.code ? (uint32_t)back : 0;
}

static void locate_sample(struct parser *parser)
{
    // A return address can lie just past its method. The frame that the kernel interrupted is no return address.
    bool returns_here = false;
    vector_each (frame, &parser->sample.frames) {
        locate(parser, frame, returns_here);
        returns_here = frame->address >> 63 == 0;
    }
    vector_each (branch, &parser->sample.branches) {
        locate(parser, &branch->from, 0);
        locate(parser, &branch->to, 0);
    }
}

static bool finish_sample(struct parser *parser)
{
    const struct pending *pending = &parser->pending;
    if (!pending->line_number)
        return true;
    bool is_empty_chain = pending->has_fields && pending->ended_by_blank;
    if (!parser->sample.frames.count && !parser->sample.branches.count && !is_empty_chain) {
        parser->line_number = pending->line_number;
        return fail(parser->error,
                    "found no address; expected a sample as perf script prints it, with the field ip or brstack");
    }
    locate_sample(parser);
    parser->take(parser->state, &parser->sample);
    parser->sample.frames.count = parser->sample.branches.count = 0;
    parser->pending = (struct pending){0};
    return true;
}

static bool start_sample(struct parser *parser, const struct script_line *line)
{
    if (!finish_sample(parser))
        return false;
    threads_add_thread(&parser->threads, line->process, line->thread);
    uint32_t process = line->process ? line->process : threads_process_of(&parser->threads, parser->code, line->thread);
    parser->pending = (struct pending){.line_number = parser->line_number,
                                       .at = {process, line->thread, line->time},
                                       .has_first_line = line->kind == LINE_SAMPLE,
                                       .has_fields = line->has_fields,
                                       .is_chain = !line->has_address && !line->branches};
    if (line->has_address)
        vector_push(&parser->sample.frames, (struct trace_address){.address = line->address});
    return true;
}

static bool in_chain(const struct parser *parser)
{
    return parser->pending.is_chain && !parser->sample.branches.count;
}

static bool add_frame(struct parser *parser, const struct script_line *line)
{
    if (!in_chain(parser) && !start_sample(parser, &(struct script_line){.kind = LINE_FRAME}))
        return false;
    struct sample_source *at = &parser->pending.at;
    if (line->process) {
        at->process = line->process;
        threads_add_thread(&parser->threads, at->process, at->thread);
    }
    uint64_t address = line->address;
    if (line->double_mapped && !threads_translate(&parser->threads, at->process, &address, parser->error))
        return false;
    if (parser->sample.frames.count == SCRIPT_FRAME_LIMIT)
        return fail(parser->error, "the call chain is longer than the limit of %d frames", SCRIPT_FRAME_LIMIT);
    vector_push(&parser->sample.frames, (struct trace_address){.address = address});
    return true;
}

static bool add_branches(struct parser *parser, const char *text)
{
    while (text) {
        struct trace_branch branch = {0};
        if (!script_branch_parse(&text, &branch.from.address, &branch.to.address, parser->error))
            return false;
        vector_push(&parser->sample.branches, branch);
    }
    return true;
}

static bool add_event(struct parser *parser, const struct script_line *line)
{
    if (!finish_sample(parser))
        return false;
    threads_add_thread(&parser->threads, line->process, line->thread);
    if (line->double_mapped)
        threads_add_mapping(&parser->threads, line->process, line->address, line->size, line->offset);
    return true;
}

static bool add_line(struct parser *parser, const struct script_line *line)
{
    switch (line->kind) {
    case LINE_BLANK:
        // Where first lines mark the samples, a stray blank line must not cut a chain in two.
        parser->pending.ended_by_blank = true;
        return parser->pending.has_first_line || finish_sample(parser);
    case LINE_EVENT:
        return add_event(parser, line);
    case LINE_FRAME:
        return add_frame(parser, line);
    case LINE_SAMPLE:
        return start_sample(parser, line);
    case LINE_BRANCHES:
        return in_chain(parser) || start_sample(parser, line);
    default:
        return !line->branches || (parser->pending.line_number && !parser->sample.branches.count) ||
               start_sample(parser, line);
    }
}

// Takes the whole lines of `input`, and leaves the rest there. At the end of the input, the rest is a line too.
static bool take_lines(struct parser *parser, struct buffer *input, bool at_end)
{
    char *text = buffer_string(input), *limit = text + input->size;
    while (text < limit) {
        char *end = text + strcspn(text, "\r\n");
        bool whole = at_end || end < limit - (*end == '\r');
        if (!whole && end - text <= SCRIPT_LINE_LIMIT)
            break;
        parser->line_number++;
        if (end - text > SCRIPT_LINE_LIMIT)
            return fail(parser->error, "the line is longer than the limit of 1 MB");
        if (end < limit && !*end)
            return fail(parser->error, "the line holds a zero byte; expected the text of perf script, in UTF-8");
        char *next = MIN(limit, end + 1 + (end[0] == '\r' && end[1] == '\n'));
        while (end > text && (end[-1] == ' ' || end[-1] == '\t'))
            end--;
        *end = '\0';
        if (*text == '\xef' && strncmp(text, "\xef\xbb\xbf", 3) == 0)
            text += 3;
        struct script_line line;
        if (!script_line_parse(text, end, in_chain(parser), &line, parser->error) || !add_line(parser, &line) ||
            !add_branches(parser, line.branches))
            return false;
        text = next;
    }
    input->size = (size_t)(limit - text);
    memmove(input->bytes, text, input->size);
    return true;
}

static bool check_is_text(const char *name, const struct buffer *input, struct error *error)
{
    static const struct {
        const char *magic, *problem;
    } formats[] = {
        {"PERFILE2", "is perf's binary data; run \"perf script --show-mmap-events -F +pid\" on it and pass the text"},
        {"\x1f\x8b", "is compressed with gzip; unpack it, or pass it through a pipe"},
        {"\x28\xb5\x2f\xfd", "is compressed with zstd; unpack it, or pass it through a pipe"},
        {"\xff\xfe", "is UTF-16 text; save it as UTF-8"},
        {"\xfe\xff", "is UTF-16 text; save it as UTF-8"},
    };
    for (size_t i = 0; i < COUNT_OF(formats); i++) {
        size_t length = strlen(formats[i].magic);
        if (input->size >= length && same_bytes(input->bytes, formats[i].magic, length))
            return fail(error, "%s %s", name, formats[i].problem);
    }
    return true;
}

static bool read_file(struct parser *parser, FILE *file, const char *name, struct error *error)
{
    LOCAL_BUFFER(input);
    for (bool at_end = false; !at_end;) {
        size_t got = fread(buffer_extend(&input, CHUNK), 1, CHUNK, file);
        input.size -= CHUNK - got;
        at_end = got < CHUNK;
        if (ferror(file))
            return fail_errno(error, "cannot read %s", name);
        if (!parser->line_number && !check_is_text(name, &input, error))
            return false;
        if (!take_lines(parser, &input, at_end) || (at_end && !finish_sample(parser)))
            return fail_within(error, "%s:%" PRIu64, name, parser->line_number);
    }
    return true;
}

bool script_read(const char *path, const struct code_map *code, sample_taker *take, void *state, struct error *error)
{
    FILE *file = strcmp(path, "-") == 0 ? stdin : fopen(path, "rbe");
    if (!file)
        return fail_errno(error, "cannot read %s", path);
    struct parser parser = {.code = code, .take = take, .state = state, .error = error};
    bool ok = read_file(&parser, file, file == stdin ? "standard input" : path, error);
    if (file != stdin)
        (void)fclose(file);
    threads_free(&parser.threads);
    vector_free(&parser.sample.frames);
    vector_free(&parser.sample.branches);
    return ok;
}
