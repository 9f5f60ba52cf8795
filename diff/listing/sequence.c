// Myers's diff algorithm finds a shortest edit script, but in time that grows with the square of its length, so it is
// cut off. A range that is too different is split at anchors: runs of keys that occur once on each side, of which the
// longest chain in order is kept. Where there are none, the search's furthest point is taken, and it starts again from
// there.
#include "diff/listing/internal.h"

#include "support/map.h"
#include "support/search.h"

enum {
    MOST_EDITS = 256,
    UNREACHED = -1,
};

#define REPEATED UINT64_MAX

static const int32_t anchor_lengths[] = {8, 3};

struct range {
    int32_t base, diff, base_count, diff_count;
};

typedef VECTOR(struct range) range_list;

struct matcher {
    struct key_pair keys;
    uint32_t *matches;
    int32_t *furthest; // For each number of edits and each diagonal, how far into the base the search has come.
};

// A diagonal is the base index less the diff index.
static int32_t *furthest(const struct matcher *matcher, int32_t edits, int32_t diagonal)
{
    return &matcher->furthest[edits * (edits + 1) / 2 + (diagonal + edits) / 2];
}

// Where the search comes onto a diagonal with its last edit, and from which one.
static inline int32_t entry(const struct matcher *matcher, const struct range *range, int32_t edits, int32_t diagonal,
                            int32_t *from)
{
    if (edits == 0)
        return 0;
    int32_t added = diagonal < edits ? *furthest(matcher, edits - 1, diagonal + 1) : UNREACHED;
    int32_t removed = diagonal > -edits ? *furthest(matcher, edits - 1, diagonal - 1) : UNREACHED;
    added = added - diagonal > range->diff_count ? UNREACHED : added;
    removed = removed == UNREACHED || removed == range->base_count ? UNREACHED : removed + 1;
    *from = diagonal + (added >= removed ? 1 : -1);
    return MAX(added, removed);
}

// Records the matches on the way to a point, and leaves in the range what lies beyond it.
static void take_path(struct matcher *matcher, struct range *range, int32_t edits, int32_t diagonal)
{
    int32_t x = *furthest(matcher, edits, diagonal);
    int32_t y = x - diagonal;
    for (; edits >= 0; edits--) {
        int32_t from = 0;
        for (int32_t i = entry(matcher, range, edits, diagonal, &from); i < *furthest(matcher, edits, diagonal); i++)
            matcher->matches[range->base + i] = (uint32_t)(range->diff + i - diagonal);
        diagonal = from;
    }
    *range = (struct range){range->base + x, range->diff + y, range->base_count - x, range->diff_count - y};
}

// Matches the whole range, or nothing.
static bool search(struct matcher *matcher, struct range *range)
{
    const uint64_t *base = matcher->keys.base + range->base;
    const uint64_t *diff = matcher->keys.diff + range->diff;
    if (!range->base_count || !range->diff_count)
        return true;
    for (int32_t edits = 0; edits <= MOST_EDITS; edits++) {
        for (int32_t diagonal = -edits; diagonal <= edits; diagonal += 2) {
            int32_t from = 0;
            int32_t x = entry(matcher, range, edits, diagonal, &from);
            int32_t end = MIN(range->base_count, range->diff_count + diagonal);
            while (x != UNREACHED && x < end && base[x] == diff[x - diagonal])
                x++;
            *furthest(matcher, edits, diagonal) = x;
            if (x == range->base_count && x - diagonal == range->diff_count) {
                take_path(matcher, range, edits, diagonal);
                return true;
            }
        }
    }
    return false;
}

// Of points that are equally far, the best is the one that heads for the range's end.
static void take_furthest_path(struct matcher *matcher, struct range *range)
{
    int64_t heading =
        (int64_t)MOST_EDITS * (range->base_count - range->diff_count) / (range->base_count + range->diff_count);
    int64_t best_score = INT64_MIN;
    int32_t best = 0;
    for (int32_t diagonal = -MOST_EDITS; diagonal <= MOST_EDITS; diagonal += 2) {
        int64_t x = *furthest(matcher, MOST_EDITS, diagonal);
        int64_t score = (2 * x - diagonal) * 4 * MOST_EDITS - llabs(diagonal - heading);
        if (x != UNREACHED && score > best_score) {
            best_score = score;
            best = diagonal;
        }
    }
    take_path(matcher, range, MOST_EDITS, best);
}

static uint64_t run_hash(const uint64_t *keys, int32_t length)
{
    uint64_t hash = 0;
    for (int32_t i = 0; i < length; i++)
        hash = hash_word(hash, keys[i]);
    return hash;
}

// Maps each run's hash to 1 more than its index, or to REPEATED.
static struct map index_runs(const uint64_t *keys, int32_t start, int32_t count, int32_t length)
{
    struct map runs = {0};
    for (int32_t i = start; i + length <= start + count; i++) {
        uint64_t hash = run_hash(keys + i, length);
        map_put(&runs, hash, map_get(&runs, hash) ? REPEATED : (uint64_t)i + 1);
    }
    return runs;
}

struct anchor {
    int32_t base, diff;
    const struct anchor *before;
};

// Patience sorting: `ends` holds, for each length of chain, the anchor that ends one earliest in the diff.
static void extend_chains(struct anchor *anchor, const struct anchor **ends, size_t *longest)
{
    size_t low = partition_point(i, *longest, ends[i]->diff < anchor->diff);
    anchor->before = low ? ends[low - 1] : NULL;
    ends[low] = anchor;
    *longest = MAX(*longest, low + 1);
}

static void split_at_anchors(struct matcher *matcher, struct range range, int32_t length, range_list *pieces)
{
    ON_LEAVING(map_free) struct map base_runs = index_runs(matcher->keys.base, range.base, range.base_count, length);
    ON_LEAVING(map_free) struct map diff_runs = index_runs(matcher->keys.diff, range.diff, range.diff_count, length);
    struct anchor *anchors = allocate_zeroed((size_t)range.base_count, sizeof *anchors);
    const struct anchor **ends = allocate_zeroed((size_t)range.base_count, sizeof(struct anchor *));
    size_t longest = 0;
    for (int32_t i = 0; i + length <= range.base_count; i++) {
        uint64_t hash = run_hash(matcher->keys.base + range.base + i, length);
        uint64_t found = map_get(&diff_runs, hash);
        if (found && found != REPEATED && map_get(&base_runs, hash) != REPEATED) {
            anchors[i] = (struct anchor){range.base + i, (int32_t)found - 1, NULL};
            extend_chains(&anchors[i], ends, &longest);
        }
    }
    for (const struct anchor *anchor = longest ? ends[longest - 1] : NULL; anchor; anchor = anchor->before) {
        struct range after = {anchor->base, anchor->diff, range.base + range.base_count - anchor->base,
                              range.diff + range.diff_count - anchor->diff};
        vector_push(pieces, after);
        range.base_count -= after.base_count;
        range.diff_count -= after.diff_count;
    }
    vector_push(pieces, range);
    free(ends);
    free(anchors);
}

static void match_end(struct matcher *matcher, struct range *range)
{
    for (; range->base_count && range->diff_count; range->base_count--, range->diff_count--) {
        int32_t base = range->base + range->base_count - 1;
        int32_t diff = range->diff + range->diff_count - 1;
        if (matcher->keys.base[base] != matcher->keys.diff[diff])
            break;
        matcher->matches[base] = (uint32_t)diff;
    }
}

// Frees the ranges.
static void match_ranges(struct matcher *matcher, range_list ranges)
{
    for (size_t round = 0; round < COUNT_OF(anchor_lengths); round++) {
        range_list pieces = {0};
        vector_each (range, &ranges) {
            match_end(matcher, range);
            if (!search(matcher, range))
                split_at_anchors(matcher, *range, anchor_lengths[round], &pieces);
        }
        vector_free(&ranges);
        ranges = pieces;
    }
    vector_each (range, &ranges)
        while (!search(matcher, range))
            take_furthest_path(matcher, range);
    vector_free(&ranges);
}

static range_list gaps_of(const uint32_t *matches, int32_t base_count, int32_t diff_count)
{
    range_list gaps = {0};
    struct range gap = {0};
    for (int32_t i = 0; i <= base_count; i++) {
        if (i < base_count && matches[i] == NO_MATCH)
            continue;
        int32_t match = i < base_count ? (int32_t)matches[i] : diff_count;
        if (i > gap.base && match > gap.diff)
            vector_push(&gaps, (struct range){gap.base, gap.diff, i - gap.base, match - gap.diff});
        gap = (struct range){.base = i + 1, .diff = match + 1};
    }
    return gaps;
}

uint32_t *match_sequences(const struct key_pair *levels, size_t level_count, uint32_t base_count, uint32_t diff_count,
                          struct arena *arena)
{
    struct matcher matcher = {.matches = arena_new(arena, uint32_t, base_count),
                              .furthest = reallocate(NULL, (MOST_EDITS + 1) * (MOST_EDITS + 2) / 2, sizeof(int32_t))};
    for (uint32_t i = 0; i < base_count; i++)
        matcher.matches[i] = NO_MATCH;
    for (size_t level = 0; level < level_count; level++) {
        matcher.keys = levels[level];
        match_ranges(&matcher, gaps_of(matcher.matches, (int32_t)base_count, (int32_t)diff_count));
    }
    free(matcher.furthest);
    return matcher.matches;
}
