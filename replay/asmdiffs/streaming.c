// One worker reads the requests and compiles them, and the parent prints the replies. What has been read is in shared
// memory, so the worker that replaces a dead one finds the present request and all that follow it.
#include "replay/asmdiffs/compare.h"

#include "diff/results/outputs.h"
#include "replay/run/reporting.h"
#include "support/print.h"

#include <fcntl.h>
#include <strings.h>
#include <unistd.h>

enum {
    MAX_REQUEST_BYTES = 1 << 20,
};

enum reply_kind {
    REPLY_ROW,
    REPLY_REFUSAL, // Of one request.
    REPLY_END,
};

struct input {
    bool at_end, finished;
    size_t start, end; // Of what is still to be taken.
    char bytes[MAX_REQUEST_BYTES];
    char request[MAX_REQUEST_BYTES + 1];
};

struct streaming {
    const struct run_config *config;
    const char *source;
    struct engine *engine;
    int file;
    struct input *input;
    struct arena arena; // For one request.

    // In the parent.
    struct printed printed;
    struct log log;
    struct buffer text;
    bool stop;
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
            return fail_errno(error, "cannot read %s", streaming->source);
        input->end += (size_t)got;
        input->at_end = got == 0;
    }
    size_t size = (newline ? (size_t)(newline + 1 - input->bytes) : input->end) - input->start;
    memcpy(input->request, input->bytes + input->start, size);
    input->request[size] = '\0';
    input->start += size;
    return size && (strlen(input->request) == size || fail(error, "%s is not UTF-8 text", streaming->source));
}

// The present line, without the blanks around it.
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

static bool find_context(const struct selection *selection, const char *word, struct context_id *id,
                         struct error *error)
{
    const struct store *store = selection_store(selection, 0);
    uint64_t index;
    if (!parse_unsigned(word, 10, &index) || !index || index > store->context_count)
        return fail(error, "expected a context's number, from 1 to %u, not \"%.40s\"", store->context_count, word);
    *id = (struct context_id){0, (uint32_t)index};
    const struct stored_pack *pack = store_pack_of(store, id->index);
    vector_each (selected, &selection->packs)
        for (uint32_t item = 0; selected->pack == pack && item < selected->positions.count; item++)
            if (selected_id(selected, item).index == index)
                return true;
    return fail(error, "context %s is not selected, or is of another release or target than the JIT", word);
}

// A request's settings are forced, on top of the command line's. `unread` gets one that has no effect.
static bool take_settings(struct streaming *streaming, char *rest, const struct context *context, struct settings *all,
                          const char **unread, struct error *error)
{
    const struct side *side = &engine_sides(streaming->engine)->items[BASE];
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
    vector_each (setting, side->settings)
        arena_push(arena, all, *setting);
    vector_each (setting, &own)
        arena_push(arena, all, (struct setting){setting->name, setting->value, true});
    return true;
}

static bool reply_with(struct buffer *reply, enum reply_kind kind, const char *message)
{
    buffer_byte(reply, kind);
    buffer_sized_string(reply, message);
    return true;
}

static bool serve(struct streaming *streaming, char *request, struct buffer *reply, struct error *error)
{
    struct selection *selection = engine_selection(streaming->engine);
    struct settings *settings = arena_new(&streaming->arena, struct settings, SIDES);
    const char *unread = NULL;
    struct context_id id = {0};
    if (!find_context(selection, trim_blanks(strsep(&request, "!")), &id, error))
        return reply_with(reply, REPLY_REFUSAL, error->message);
    const struct context *context = selection_read(selection, id, error);
    if (!context)
        return false;
    if (!take_settings(streaming, request, context, &settings[BASE], &unread, error))
        return reply_with(reply, REPLY_REFUSAL, error->message);
    struct row row = {.facts = {.context = id.index, .size = (uint32_t)context_size(context)}};
    replay_context(NULL, engine_begin(streaming->engine, (struct compile_input){id, .settings = settings}), &row);
    reply_with(reply, REPLY_ROW, unread);
    row_write(&row, reply);
    return engine_take_failure(streaming->engine, error);
}

static bool work(void *state, struct task task, struct buffer *reply, struct error *error)
{
    struct streaming *streaming = state;
    worker_wake_parent(); // The client is waiting for the last reply.
    while (streaming->input->finished)
        pause();
    *error->message = '\0';
    char *request = task.is_resumed ? trimmed_request(streaming) : next_request(streaming, error);
    streaming->input->finished = !request;
    if (request)
        return serve(streaming, request, reply, error);
    return !*error->message && reply_with(reply, REPLY_END, NULL);
}

static bool log_metrics(struct streaming *streaming, const struct row *row, struct error *error)
{
    const struct side_result *result = &row->facts.sides[BASE];
    struct buffer *text = &streaming->text;
    for (enum metric metric = 0; metric < METRIC_COUNT && result->result == RESULT_SUCCESS; metric++)
        buffer_printf(text, " %s=%u", metric_name(metric), result->summary.metrics[metric]);
    const struct attachment *reported = row_attachment(row, ATTACHMENT_METRICS(BASE));
    struct reader reader = reported ? reader_of(reported->bytes, reported->size) : reader_of(NULL, 0);
    for (struct reported_metric metric; jit_metrics_next(&reader, &metric);)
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
static bool keep_for_new_workers(struct streaming *streaming, const struct row *row, struct error *error)
{
    const struct side_result *result = &row->facts.sides[BASE];
    struct context_id id = {0, row->facts.context};
    if (result->borrowed || result->made_up || result->result == RESULT_MISS)
        return engine_prepare(streaming->engine, id, error);
    return selection_read(engine_selection(streaming->engine), id, error) != NULL;
}

static bool receive(void *state, struct task task, struct reader *reply, struct error *error)
{
    struct streaming *streaming = state;
    struct log *log = &streaming->log;
    enum reply_kind kind = reader_byte(reply);
    const char *message = reader_sized_string(reply);
    streaming->stop = kind == REPLY_END;
    if (kind == REPLY_END)
        return true;
    if (kind == REPLY_REFUSAL)
        return log_line(log, 'e', error, "ERROR: %s", message) && end_reply(streaming, RESULT_ERROR, error);
    struct row row;
    arena_reset(&streaming->arena);
    if (!row_read(&row, reply, &streaming->arena) ||
        row.facts.context - 1 >= selection_store(engine_selection(streaming->engine), 0)->context_count)
        return fail(error, "a worker sent a result that makes no sense");
    return pass_on_printed(streaming, &row, error) &&
           (!message || log_line(log, 'w', error, "WARNING: the JIT never reads %s", message)) &&
           log_row(log, &row, error) && log_metrics(streaming, &row, error) &&
           end_reply(streaming, row_result(&row), error) &&
           (!task.is_resumed || keep_for_new_workers(streaming, &row, error));
}

static bool check_config(const struct run_config *config, struct error *error)
{
    const struct output_paths *paths = &config->outputs;
    if (config_has_diff_side(&config->engine) || config->selector.paths.count > 1)
        return fail(error, "-streaming takes one JIT and one collection");
    if (config->profile || config->check_debug)
        return fail(error, "-streaming takes neither -profile nor -check-debug");
    bool has_outputs = paths->details || paths->json || paths->failing_list || paths->diff_list || paths->results ||
                       paths->report || config->engine.repro_prefix;
    return !has_outputs || fail(error, "-streaming only replies to requests, and writes no files but the log of -w");
}

static bool answer_requests(struct streaming *streaming, struct error *error)
{
    bool is_stdin = strcasecmp(streaming->source, "stdin") == 0;
    streaming->file = is_stdin ? dup(STDIN_FILENO) : open(streaming->source, O_RDONLY | O_CLOEXEC);
    if (streaming->file < 0)
        return fail_errno(error, "cannot read %s", streaming->source);
    streaming->input = allocate_shared(sizeof *streaming->input);
    engine_selection(streaming->engine)->random_access = true;
    struct pool_job job = {.state = streaming,
                           .work = work,
                           .receive = receive,
                           .group_sizes = &(uint32_t){UINT32_MAX},
                           .group_count = 1,
                           .workers = 1,
                           .limits = streaming->config->engine.limits,
                           .stop = &streaming->stop};
    bool done = printed_open(&streaming->printed, streaming->config, error) &&
                log_open(&streaming->log, streaming->config, error) && pool_run(&job, error);
    free_shared(streaming->input, sizeof *streaming->input);
    (void)close(streaming->file);
    return done;
}

int run_streaming(const struct run_config *config, const char *source, struct error *error)
{
    struct streaming streaming = {config, source, .engine = engine_create(&config->engine)};
    int code = check_config(config, error) ? engine_open(streaming.engine, &config->selector, error) : EXIT_FATAL;
    if (code == EXIT_CLEAN && !answer_requests(&streaming, error))
        code = EXIT_FATAL;
    log_close(&streaming.log);
    printed_close(&streaming.printed);
    engine_free(streaming.engine);
    arena_free(&streaming.arena);
    buffer_free(&streaming.text);
    return code;
}
