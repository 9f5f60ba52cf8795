// profile_report TRACE MAP... prints each method's self samples, inclusive samples, ranges and name from perf maps.
#include "diff/profile/perf_map.h"
#include "diff/profile/profile.h"
#include "support/arena.h"

#include <inttypes.h>
#include <stdio.h>

static struct error error = {"usage: profile_report TRACE MAP..."};
static struct code_map code;
static struct arena arena;
static VECTOR(const char *) names;

static bool place_map(const char *path)
{
    struct perf_map map;
    bool read = perf_map_read(&map, path, &error);
    vector_each (entry, &map.entries) {
        if (!entry->is_method)
            continue;
        code_map_add(&code, (struct placed_code){entry->address, NO_TIME, names.count, entry->size, map.process});
        vector_push(&names, arena_printf(&arena, "%s[%s]", entry->name, entry->tier_name));
    }
    perf_map_free(&map);
    return read;
}

int main(int count, char **arguments)
{
    bool sound = count >= 3;
    for (int i = 2; sound && i < count; i++)
        sound = place_map(arguments[i]);
    struct profile *profile = sound ? profile_read(arguments[1], &code, &error) : NULL;
    if (!profile) {
        fprintf(stderr, "%s\n", error.message);
        return 1;
    }
    size_t found;
    const struct profile_method *methods = profile_methods(profile, &found);
    for (size_t i = 0; i < found; i++)
        printf("%" PRIu64 "\t%" PRIu64 "\t%" PRIu64 "\t%s\n", methods[i].self.samples, methods[i].inclusive,
               methods[i].self.ranges, names.items[methods[i].method]);
    profile_free(profile);
    return 0;
}
