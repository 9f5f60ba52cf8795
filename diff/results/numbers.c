// Formats counts and percentages. SQLite's printf separates thousands whatever the locale.
#include "diff/results/sections.h"

#include <math.h>

const char *format_count(struct arena *arena, uint64_t count)
{
    char text[32];
    return arena_string(arena, sqlite3_snprintf(sizeof text, text, "%,llu", (unsigned long long)count));
}

const char *format_change(struct arena *arena, int64_t change)
{
    char text[32];
    return arena_string(arena, sqlite3_snprintf(sizeof text, text, change ? "%+,lld" : "%lld", (long long)change));
}

const char *format_growth(struct arena *arena, double base, double diff)
{
    if (base == 0)
        return "";
    double percent = 100 * (diff - base) / fabs(base);
    return percent == 0 ? "0%" : arena_printf(arena, fabs(percent) < 0.01 ? "%+.4f%%" : "%+.2f%%", percent);
}

const char *format_share(struct arena *arena, uint64_t part, uint64_t whole)
{
    double percent = 100 * (double)part / (double)MAX(whole, 1);
    return arena_printf(arena, part && percent < 0.01 ? "%.4f%%" : "%.2f%%", percent);
}
