// Writes and reads the plan of extra compiles.
#include "collections/spool/format.h"

#include "support/file.h"

#define PLAN_FILE "%s/extras.plan"

enum {
    MAX_FILE_BYTES = 1 << 30,
};

bool extra_plan_write(const struct extra_plan *plan, const char *folder, struct error *error)
{
    LOCAL_BUFFER(path);
    LOCAL_BUFFER(content);
    buffer_printf(&path, PLAN_FILE, folder);
    buffer_append(&content, &plan->limits, sizeof plan->limits);
    vector_each (extra, &plan->extras) {
        LOCAL_BUFFER(settings);
        settings_write(&extra->settings, &settings);
        buffer_sized_string(&content, extra->jit);
        buffer_sized_string(&content, buffer_string(&settings));
    }
    return file_replace(buffer_string(&path), content.bytes, content.size, error);
}

bool extra_plan_read(struct extra_plan *plan, const char *folder, struct arena *arena, struct error *error)
{
    *plan = (struct extra_plan){0};
    LOCAL_BUFFER(content);
    bool read = file_read(arena_printf(arena, PLAN_FILE, folder), MAX_FILE_BYTES, &content, error);
    struct reader reader = reader_of(arena_copy(arena, content.bytes, content.size), content.size);
    reader_copy(&reader, &plan->limits, sizeof plan->limits);
    while (read && reader_left(&reader) && plan->extras.count < MAX_EXTRAS) {
        struct planned_extra extra = {.jit = reader_sized_string(&reader)};
        const char *settings = reader_sized_string(&reader);
        if (!settings)
            break;
        settings_read(&extra.settings, settings, arena);
        arena_push(arena, &plan->extras, extra);
    }
    return read;
}
