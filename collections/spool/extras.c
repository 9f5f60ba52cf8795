// Each event is one byte, so that any number of processes can append to one file.
#include "collections/spool/extras.h"

#include "support/file.h"

#include <fcntl.h>
#include <unistd.h>

#define PLAN_FILE "%s/extras.plan"
#define EVENTS_FILE "%s/extras.events"

enum {
    MAX_FILE_BYTES = 1 << 30,
};

bool extra_plan_write(const struct extra_plan *plan, const char *folder, struct error *error)
{
    struct buffer path = {0}, content = {0}, settings = {0};
    buffer_printf(&path, PLAN_FILE, folder);
    buffer_append(&content, &plan->timeout, sizeof plan->timeout);
    vector_each (extra, &plan->extras) {
        settings.size = 0;
        settings_write(&extra->settings, &settings);
        buffer_sized_string(&content, extra->jit);
        buffer_sized_string(&content, buffer_string(&settings));
    }
    bool written = file_replace(buffer_string(&path), content.bytes, content.size, error);
    buffer_free(&path);
    buffer_free(&content);
    buffer_free(&settings);
    return written;
}

struct extra_plan extra_plan_read(const char *folder, struct arena *arena)
{
    struct extra_plan plan = {0};
    struct buffer content = {0};
    struct error error;
    size_t size =
        file_read(arena_printf(arena, PLAN_FILE, folder), MAX_FILE_BYTES, &content, &error) ? content.size : 0;
    struct reader reader = reader_of(arena_copy(arena, content.bytes, size), size);
    reader_copy(&reader, &plan.timeout, sizeof plan.timeout);
    while (reader_left(&reader) && plan.extras.count < MAX_EXTRAS) {
        struct planned_extra extra = {.jit = reader_sized_string(&reader)};
        const char *settings = reader_sized_string(&reader);
        if (!settings)
            break;
        settings_read(&extra.settings, settings, arena);
        arena_push(arena, &plan.extras, extra);
    }
    buffer_free(&content);
    return plan;
}

void extra_event_write(const char *folder, size_t extra, enum extra_event event)
{
    struct buffer path = {0};
    buffer_printf(&path, EVENTS_FILE, folder);
    int file = open(buffer_string(&path), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600);
    if (file >= 0) {
        (void)write_fully(file, &(uint8_t){(uint8_t)(event * MAX_EXTRAS + extra)}, 1);
        (void)close(file);
    }
    buffer_free(&path);
}

void extra_events_read(const char *folder, uint64_t counts[MAX_EXTRAS][EXTRA_EVENT_COUNT])
{
    struct buffer path = {0}, content = {0};
    struct error error;
    buffer_printf(&path, EVENTS_FILE, folder);
    size_t size = file_read(buffer_string(&path), MAX_FILE_BYTES, &content, &error) ? content.size : 0;
    for (size_t i = 0; i < size; i++)
        if (content.bytes[i] / MAX_EXTRAS < EXTRA_EVENT_COUNT)
            counts[content.bytes[i] % MAX_EXTRAS][content.bytes[i] / MAX_EXTRAS]++;
    buffer_free(&path);
    buffer_free(&content);
}
