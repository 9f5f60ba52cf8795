// Adds up samples and executed ranges. Each method is the root of a tree whose paths are its callers, innermost first.
// Nodes are numbered from 1. A histogram's key is a method's root and an offset.
#include "diff/profile/profile.h"

#include "support/search.h"

#include <inttypes.h>

// A hash table while it counts, and an array of prefix sums afterwards.
struct histogram {
    struct map counts;
    VECTOR(struct map_cell) sums; // In order of key; a value is the sum of the counts up to and including its key.
};

static void histogram_add(struct histogram *histogram, uint64_t key)
{
    map_put(&histogram->counts, key, map_get(&histogram->counts, key) + 1);
}

static int by_key(const void *left, const void *right)
{
    const struct map_cell *a = left, *b = right;
    return COMPARE(a->key, b->key);
}

// Ends the counting.
static void histogram_close(struct histogram *histogram)
{
    for (size_t i = 0; i < histogram->counts.capacity; i++)
        if (histogram->counts.cells[i].value)
            vector_push(&histogram->sums, histogram->counts.cells[i]);
    map_free(&histogram->counts);
    vector_sort(&histogram->sums, by_key);
    for (size_t i = 1; i < histogram->sums.count; i++)
        histogram->sums.items[i].value += histogram->sums.items[i - 1].value;
}

// The sum of the counts of all lower keys.
static uint64_t histogram_below(const struct histogram *histogram, uint64_t key)
{
    size_t below = partition_point(i, histogram->sums.count, histogram->sums.items[i].key < key);
    return below ? histogram->sums.items[below - 1].value : 0;
}

static void histogram_free(struct histogram *histogram)
{
    map_free(&histogram->counts);
    vector_free(&histogram->sums);
}

struct node {
    uint64_t method;
    struct profile_weight weight; // Of the call paths that end here.
    uint32_t first_child, next_sibling;
    struct profile_weight total; // In a root: of the whole method.
};

struct profile {
    struct profile_totals totals;
    VECTOR(struct node) nodes; // Number 0 stays empty, and stands for any method that never ran.
    struct map roots;          // By method.
    struct map children;       // By parent and the root of the child's method.
    struct histogram samples, range_firsts, range_lasts;
    struct branch_walker walker;
    VECTOR(uint64_t) chain;
};

static uint64_t key_of(uint32_t node, uint32_t low)
{
    return (uint64_t)node << 32 | low;
}

static uint32_t add_node(struct profile *profile, struct node node)
{
    vector_push(&profile->nodes, node);
    return (uint32_t)profile->nodes.count - 1;
}

static uint32_t root_of(struct profile *profile, uint64_t method)
{
    uint32_t root = (uint32_t)map_get(&profile->roots, method);
    if (!root) {
        root = add_node(profile, (struct node){.method = method});
        map_put(&profile->roots, method, root);
    }
    return root;
}

// `callers` has the outermost first.
static struct profile_weight *call_path_weight(struct profile *profile, uint32_t node, const uint64_t *callers,
                                               size_t count)
{
    for (size_t depth = 0; count && depth < CALL_PATH_DEPTH;) {
        uint64_t caller = callers[--count];
        if (caller == profile->nodes.items[node].method)
            continue;
        uint64_t key = key_of(node, root_of(profile, caller));
        uint32_t child = (uint32_t)map_get(&profile->children, key);
        if (!child && depth && profile->children.count >= CALL_PATH_LIMIT)
            break;
        if (!child) {
            uint32_t sibling = profile->nodes.items[node].first_child;
            child = add_node(profile, (struct node){.method = caller, .next_sibling = sibling});
            profile->nodes.items[node].first_child = child;
            map_put(&profile->children, key, child);
        }
        node = child;
        depth++;
    }
    return &profile->nodes.items[node].weight;
}

static void take_range(void *state, const struct executed_range *range)
{
    struct profile *profile = state;
    uint32_t root = root_of(profile, range->method);
    profile->nodes.items[root].total.ranges++;
    histogram_add(&profile->range_firsts, key_of(root, range->first));
    histogram_add(&profile->range_lasts, key_of(root, range->last));
    call_path_weight(profile, root, range->callers, range->caller_count)->ranges++;
}

// Without the field "ip", the newest branch's target is the nearest thing to it.
static struct code_location sampled_location(const struct trace_sample *sample)
{
    if (sample->frames.count)
        return sample->frames.items[0].location;
    return sample->branches.count ? sample->branches.items[0].to.location : (struct code_location){0};
}

static void take_sample(void *state, const struct trace_sample *sample)
{
    struct profile *profile = state;
    profile->totals.samples++;
    branch_walker_add(&profile->walker, sample);
    profile->chain.count = 0;
    for (size_t i = sample->frames.count; i > 1; i--) {
        const struct placed_code *caller = sample->frames.items[i - 1].location.code;
        if (caller) {
            root_of(profile, caller->method); // A trace that has JIT code only among callers is still of this run.
            vector_push(&profile->chain, caller->method);
        }
    }
    struct code_location location = sampled_location(sample);
    profile->totals.unattributed += !location.code;
    profile->totals.guessed += location.guessed;
    if (!location.code)
        return;
    uint32_t root = root_of(profile, location.code->method);
    profile->nodes.items[root].total.samples++;
    histogram_add(&profile->samples, key_of(root, location.offset));
    call_path_weight(profile, root, profile->chain.items, profile->chain.count)->samples++;
}

static bool check_not_empty(const struct profile *profile, const char *name, struct error *error)
{
    if (!profile->totals.samples)
        return fail(error, "%s holds no samples; expected the output of perf script", name);
    return profile->roots.count ||
           fail(error,
                "none of the %" PRIu64 " samples in %s lies in known JIT code; it must be of the recorded run or come "
                "with its perf map, and call chains need the field dso",
                profile->totals.samples, name);
}

struct profile *profile_read(const char *path, struct code_map *code, struct error *error)
{
    code_map_index(code);
    struct profile *profile = allocate_zeroed(1, sizeof *profile);
    add_node(profile, (struct node){0});
    profile->walker = (struct branch_walker){.take = take_range, .state = profile};
    if (!script_read(path, code, take_sample, profile, error) || !check_not_empty(profile, path, error)) {
        profile_free(profile);
        return NULL;
    }
    profile->totals.branches = profile->walker.totals;
    histogram_close(&profile->samples);
    histogram_close(&profile->range_firsts);
    histogram_close(&profile->range_lasts);
    return profile;
}

void profile_free(struct profile *profile)
{
    if (!profile)
        return;
    vector_free(&profile->nodes);
    vector_free(&profile->chain);
    map_free(&profile->roots);
    map_free(&profile->children);
    histogram_free(&profile->samples);
    histogram_free(&profile->range_firsts);
    histogram_free(&profile->range_lasts);
    branch_walker_free(&profile->walker);
    free(profile);
}

struct profile_totals profile_totals(const struct profile *profile)
{
    return profile->totals;
}

struct profile_weight profile_method_weight(const struct profile *profile, uint64_t method)
{
    return profile->nodes.items[map_get(&profile->roots, method)].total;
}

struct profile_weight profile_weight(const struct profile *profile, uint64_t method, uint32_t start, uint32_t end)
{
    uint32_t root = (uint32_t)map_get(&profile->roots, method);
    if (!root || start >= end)
        return (struct profile_weight){0};
    // The ranges that begin before the end, less those that are over before the start.
    uint64_t low = key_of(root, start), high = key_of(root, end);
    return (struct profile_weight){histogram_below(&profile->samples, high) - histogram_below(&profile->samples, low),
                                   histogram_below(&profile->range_firsts, high) -
                                       histogram_below(&profile->range_lasts, low)};
}

struct path_walk {
    const struct node *nodes;
    size_t depth;
    struct call_path path;
    VECTOR(struct call_path) found;
};

// Lists the call paths at and under a node. Returns the weight that is left for a node above to list.
static struct profile_weight list_paths(struct path_walk *walk, uint32_t node, size_t depth)
{
    struct profile_weight weight = walk->nodes[node].weight;
    for (uint32_t child = walk->nodes[node].first_child; child; child = walk->nodes[child].next_sibling) {
        walk->path.callers[depth] = walk->nodes[child].method;
        struct profile_weight deeper = list_paths(walk, child, depth + 1);
        walk->path.callers[depth] = 0;
        weight.samples += deeper.samples;
        weight.ranges += deeper.ranges;
    }
    if (depth > walk->depth)
        return weight;
    walk->path.depth = depth;
    walk->path.weight = weight;
    if (weight.samples || weight.ranges)
        vector_push(&walk->found, walk->path);
    return (struct profile_weight){0};
}

static int hottest_path_first(const void *left, const void *right)
{
    const struct call_path *a = left, *b = right;
    int order = COMPARE(b->weight.samples, a->weight.samples);
    order = order ? order : COMPARE(b->weight.ranges, a->weight.ranges);
    return order ? order : memcmp(a->callers, b->callers, sizeof a->callers);
}

size_t profile_call_paths(const struct profile *profile, uint64_t method, size_t depth, struct call_path *paths,
                          size_t limit)
{
    struct path_walk walk = {.nodes = profile->nodes.items, .depth = depth};
    list_paths(&walk, (uint32_t)map_get(&profile->roots, method), 0);
    vector_sort(&walk.found, hottest_path_first);
    size_t count = MIN(limit, walk.found.count);
    copy_bytes(paths, walk.found.items, count * sizeof *paths);
    vector_free(&walk.found);
    return count;
}
