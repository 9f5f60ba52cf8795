// One worker reads the requests and compiles them, and the parent prints the replies. What has been read is in shared
// memory, so the worker that replaces a dead one finds the request in hand and all that follow it.
#include "replay/asmdiffs/streaming.h"

#include "diff/results/log.h"
#include "replay/asmdiffs/compare.h"
#include "replay/run/printed.h"
#include "support/process/worker.h"
#include "support/text.h"

#include <fcntl.h>
#include <strings.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
    MAX_REQUEST_BYTES = 1 << 20,
    KEPT_PACKS = 7, // Each takes up to about 20 MB.
};

enum reply_kind {
    REPLY_ROW,
    REPLY_REFUSAL, // Of one request.
    REPLY_END,     // With a message, where it is a failure.
};

struct input {
    bool at_end, finished;
    size_t start, end; // Of what is still to be taken.
    char bytes[MAX_REQUEST_BYTES];
    char request[MAX_REQUEST_BYTES + 1];
};

struct streaming {
    struct selection selection;
    struct sides sides;
    struct pool_job job;
    int file;
    struct input *input;
    struct arena arena; // For one request.

    // In the worker, which starts with the parent's.
    struct station station;
    struct settings settings;
    struct kept_pack {
        const struct stored_pack *stored;
        struct pack pack;
    } kept[KEPT_PACKS]; // The latest first. The selection has one more.

    // In the parent.
    struct printed printed;
    struct log log;
    struct buffer text;
};

// The first CR or LF of what is still to be taken, or NULL. A CRLF thus makes an empty line, which is no request.
static const char *find_line_end(const struct input *input)
{
    for (const char *at = input->bytes + input->start; at < input->bytes + input->end; at++)
        if (*at == '\n' || *at == '\r')
            return at;
    return NULL;
}

// Leaves the line in `request`. Returns false at the end, with a message where that is a failure.
static bool read_line(struct streaming *streaming, struct error *error)
{
    struct input *input = streaming->input;
    const char *newline;
    while (!(newline = find_line_end(input)) && !input->at_end) {
        memmove(input->bytes, input->bytes + input->start, input->end -= input->start);
        input->start = 0;
        if (input->end == sizeof input->bytes)
            return fail(error, "-streaming: a request is longer than the limit of %d bytes", MAX_REQUEST_BYTES);
        ssize_t got = read(streaming->file, input->bytes + input->end, sizeof input->bytes - input->end);
        if (got < 0)
            return fail_errno(error, "cannot read %s", options.streaming);
        input->end += (size_t)got;
        input->at_end = got == 0;
    }
    size_t size = (newline ? (size_t)(newline + 1 - input->bytes) : input->end) - input->start;
    memcpy(input->request, input->bytes + input->start, size);
    input->request[size] = '\0';
    input->start += size;
    return size && (strlen(input->request) == size || fail(error, "%s is not UTF-8 text", options.streaming));
}

// The line in hand, without the blanks around it.
static char *trimmed_request(struct streaming *streaming)
{
    arena_reset(&streaming->arena);
    struct lines lines = lines_of(arena_string(&streaming->arena, streaming->input->request));
    char *line = lines_next(&lines);
    return line ? trim_blanks(line) : arena_string(&streaming->arena, "");
}

// NULL at the end.
static char *next_request(struct streaming *streaming, struct error *error)
{
    while (read_line(streaming, error)) {
        char *request = trimmed_request(streaming);
        if (*request && *request != '#')
            return strcasecmp(request, "quit") == 0 || strcmp(request, "0") == 0 ? NULL : request;
    }
    return NULL;
}

static const struct selected_pack *find_context(const struct selection *selection, const char *word, uint32_t *item,
                                                struct error *error)
{
    const struct store *store = &selection->collections.items[0].store;
    uint64_t index;
    if (!parse_unsigned(word, 10, &index) || !index || index > store->context_count) {
        fail(error, "expected a context's number, from 1 to %u, not \"%.40s\"", store->context_count, word);
        return NULL;
    }
    const struct stored_pack *pack = store_pack_of(store, (uint32_t)index);
    vector_each (selected, &selection->packs)
        for (*item = 0; selected->pack == pack && *item < selected->positions.count; ++*item)
            if (selected_index(selected, *item) == index)
                return selected;
    fail(error, "context %s is not selected, or is of another release or target than the JIT", word);
    return NULL;
}

// A request's settings are forced, on top of the command line's. `unread` gets one that has no effect.
static bool take_settings(struct streaming *streaming, char *rest, const struct context *context, const char **unread,
                          struct error *error)
{
    struct side *side = &streaming->sides.items[BASE];
    struct arena *arena = &streaming->arena;
    struct settings own = {0};
    for (char *word; (word = strsep(&rest, "!"));) {
        struct setting setting;
        bool is_read;
        if (!*(word = trim_blanks(word)))
            continue;
        if (!setting_parse(&setting, word, arena, error) ||
            !side_check_setting(side, &setting, context, &is_read, error) || !settings_add(&own, setting, arena, error))
            return false;
        *unread = is_read ? *unread : setting.name;
    }
    streaming->settings = (struct settings){0};
    side->settings = &streaming->settings;
    vector_each (setting, &options.settings[BASE])
        arena_push(arena, &streaming->settings, *setting);
    vector_each (setting, &own)
        arena_push(arena, &streaming->settings, (struct setting){setting->name, setting->value, true});
    return true;
}

// Requests come in any order, and decoding a pack takes as long as many compiles. So the selection trades the pack that
// it read last for the wanted one, or else for the oldest, whose memory it will reuse.
static void trade_pack(struct streaming *streaming, const struct stored_pack *wanted)
{
    struct selection *selection = &streaming->selection;
    if (selection->decoded == wanted)
        return;
    size_t at = 0;
    while (at + 1 < KEPT_PACKS && streaming->kept[at].stored != wanted)
        at++;
    struct kept_pack taken = streaming->kept[at];
    memmove(streaming->kept + 1, streaming->kept, at * sizeof taken);
    streaming->kept[0] = (struct kept_pack){selection->decoded, selection->pack};
    selection->decoded = taken.stored;
    selection->pack = taken.pack;
}

static const struct context *read_context(struct streaming *streaming, const struct selected_pack *selected,
                                          uint32_t item, struct error *error)
{
    trade_pack(streaming, selected->pack);
    return selection_read(&streaming->selection, selected, item, error);
}

static void reply_with(struct buffer *reply, enum reply_kind kind, const char *message)
{
    buffer_byte(reply, kind);
    buffer_sized_string(reply, message);
}

static void serve(struct streaming *streaming, struct worker *worker, struct task task, char *request,
                  struct buffer *reply)
{
    struct station *station = &streaming->station;
    struct error error;
    const char *unread = NULL;
    uint32_t item;
    const struct selected_pack *selected =
        find_context(&streaming->selection, trim_blanks(strsep(&request, "!")), &item, &error);
    const struct context *context = selected ? read_context(streaming, selected, item, &error) : NULL;
    if (!context || !take_settings(streaming, request, context, &unread, &error)) {
        reply_with(reply, selected && !context ? REPLY_END : REPLY_REFUSAL, error.message);
        return;
    }
    struct row row = {.facts.context = selected_index(selected, item)};
    station->selected = NULL; // So that it works out the settings anew.
    if (station_begin(station, worker, task, selected, item)) {
        row.facts.size = (uint32_t)context_size(station->context);
        judge_replay(NULL, station, &row);
    }
    reply_with(reply, station->failed ? REPLY_END : REPLY_ROW, station->failed ? station->error.message : unread);
    buffer_byte(reply, task.is_resumed);
    buffer_varint(reply, (uint64_t)(selected - streaming->selection.packs.items));
    row_write(&row, reply);
}

static void work(void *state, struct worker *worker, struct task task, struct buffer *reply)
{
    struct streaming *streaming = state;
    // The last reply has been sent, and the client is waiting for it: wake the parent now, not at its next tick.
    (void)write_fully(worker->bell, "", 1);
    while (streaming->input->finished)
        pause();
    struct error error = {""};
    char *request = task.is_resumed ? trimmed_request(streaming) : next_request(streaming, &error);
    streaming->input->finished = !request;
    if (request)
        serve(streaming, worker, task, request, reply);
    else
        reply_with(reply, REPLY_END, *error.message ? error.message : NULL);
}

static bool log_metrics(struct streaming *streaming, const struct row *row, struct error *error)
{
    const struct side_result *result = &row->facts.sides[BASE];
    struct buffer *text = &streaming->text;
    for (enum metric metric = 0; metric < METRIC_COUNT && result->result == RESULT_SUCCESS; metric++)
        buffer_printf(text, " %s=%u", metric_name(metric), result->summary.metrics[metric]);
    const struct attachment *reported = row_attachment(row, ATTACHMENT_METRICS(BASE));
    struct reader reader = reported ? reader_of(reported->bytes, reported->size) : reader_of(NULL, 0);
    for (struct reported_metric metric; reported_next(&reader, &metric);)
        if (strcmp(metric.name, "PerfScore") == 0)
            buffer_printf(text, " PerfScore=%.2f", metric.value);
    bool logged = log_line(&streaming->log, 'n', error, "[streaming] #%u %s%s", row->facts.context,
                           result_name(result->result), buffer_string(text));
    text->size = 0;
    return logged;
}

static bool end_reply(struct streaming *streaming, enum result result, struct error *error)
{
    static const int statuses[RESULT_COUNT] = {[RESULT_ERROR] = 1, [RESULT_MISS] = 2, [RESULT_SKIPPED] = 3};
    buffer_printf(&streaming->text, "[streaming] Done. Status=%d\n", statuses[result]);
    return print_buffer(&streaming->text, error);
}

// A client reads lines, so what the JIT printed must end with one.
static bool pass_on_printed(struct streaming *streaming, const struct row *row, struct error *error)
{
    const struct attachment *printed = row_attachment(row, ATTACHMENT_PRINTED(BASE));
    if (printed && !streaming->printed.paths[BASE] && ((const char *)printed->bytes)[printed->size - 1] != '\n')
        buffer_byte(&streaming->text, '\n');
    return printed_pass_on(&streaming->printed, row, &(struct progress){0}, error) &&
           print_buffer(&streaming->text, error);
}

// Each change of settings takes a new worker, and that inherits what the parent has read.
static bool keep_for_new_workers(struct streaming *streaming, const struct selected_pack *selected,
                                 const struct row *row, struct error *error)
{
    const struct side_result *result = &row->facts.sides[BASE];
    const struct context *context = read_context(streaming, selected, 0, error);
    if (!context || options.no_borrow || !context_can_borrow(context) ||
        !(result->borrowed || result->made_up || result->result == RESULT_MISS))
        return context;
    struct borrow_cache *lender = &streaming->station.lender;
    lender->store = &streaming->selection.collections.items[selected->collection].store;
    lender->process = selected->pack->process;
    lender->error = error;
    return borrow_cache_load(lender);
}

static bool receive(void *state, struct task task, struct reader *reply, struct error *error)
{
    (void)task;
    struct streaming *streaming = state;
    struct log *log = &streaming->log;
    enum reply_kind kind = reader_byte(reply);
    const char *message = reader_sized_string(reply);
    streaming->job.stop = kind == REPLY_END;
    if (kind == REPLY_END)
        return !message || fail(error, "%s", message);
    if (kind == REPLY_REFUSAL)
        return log_line(log, 'e', error, "ERROR: %s", message) && end_reply(streaming, RESULT_ERROR, error);
    bool was_resumed = reader_byte(reply);
    uint64_t selected = reader_varint(reply);
    struct row row;
    arena_reset(&streaming->arena);
    if (!row_read(&row, reply, &streaming->arena) || selected >= streaming->selection.packs.count)
        return fail(error, "a worker sent a result that makes no sense");
    return pass_on_printed(streaming, &row, error) &&
           (!message || log_line(log, 'w', error, "WARNING: the JIT never reads %s", message)) &&
           log_row(log, &row, error) && log_metrics(streaming, &row, error) &&
           end_reply(streaming, row_result(&row), error) &&
           (!was_resumed || keep_for_new_workers(streaming, &streaming->selection.packs.items[selected], &row, error));
}

static bool check_options(struct error *error)
{
    if (options_have_diff_side() || options.arguments.count > 1)
        return fail(error, "-streaming takes one JIT and one collection");
    bool has_outputs = options.details || options.json || options.failing_list || options.diff_list ||
                       options.results || options.report || options.repro_prefix;
    return !has_outputs || fail(error, "-streaming only replies to requests, and writes no files but the log of -w");
}

static bool answer_requests(struct streaming *streaming, struct error *error)
{
    bool is_stdin = strcasecmp(options.streaming, "stdin") == 0;
    streaming->file = is_stdin ? dup(STDIN_FILENO) : open(options.streaming, O_RDONLY | O_CLOEXEC);
    if (streaming->file < 0)
        return fail_errno(error, "cannot read %s", options.streaming);
    streaming->input = mmap(NULL, sizeof *streaming->input, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    streaming->station = (struct station){.sides = &streaming->sides, .selection = &streaming->selection};
    static const uint32_t most_requests = UINT32_MAX;
    streaming->job = (struct pool_job){.state = streaming,
                                       .group_sizes = &most_requests,
                                       .group_count = 1,
                                       .workers = 1,
                                       .timeout = options.timeout,
                                       .work = work,
                                       .receive = receive};
    bool done = (streaming->input != MAP_FAILED || fail_errno(error, "cannot start a worker")) &&
                printed_open(&streaming->printed, &streaming->sides, error) && log_open(&streaming->log, error) &&
                pool_run(&streaming->job, error);
    (void)munmap(streaming->input, sizeof *streaming->input);
    (void)close(streaming->file);
    return done;
}

int run_streaming(struct error *error)
{
    struct streaming streaming = {0};
    int code = check_options(error) && selection_open(&streaming.selection, error)
                   ? sides_open(&streaming.sides, &streaming.selection, error)
                   : EXIT_FATAL;
    if (code == EXIT_CLEAN && !answer_requests(&streaming, error))
        code = EXIT_FATAL;
    log_close(&streaming.log);
    printed_close(&streaming.printed);
    for (size_t i = 0; i < KEPT_PACKS; i++)
        pack_free(&streaming.kept[i].pack);
    borrow_cache_free(&streaming.station.lender);
    sides_close(&streaming.sides);
    selection_close(&streaming.selection);
    arena_free(&streaming.arena);
    buffer_free(&streaming.text);
    return code;
}
