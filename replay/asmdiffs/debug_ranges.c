// Joins the checks of diff/debug to rows.
#include "replay/asmdiffs/explain.h"

static const char *name_of_address(void *worker, uint64_t address)
{
    return context_names_address(worker_names(worker), address);
}

static const char *name_of_method(void *worker, uint64_t method)
{
    return context_names_method(worker_names(worker), method);
}

struct address_namer address_namer_of(const struct worker_state *worker)
{
    return (struct address_namer){name_of_address, (void *)worker};
}

struct address_namer method_namer_of(const struct worker_state *worker)
{
    return (struct address_namer){name_of_method, (void *)worker};
}

static struct debug_check check_at(const struct worker_state *worker)
{
    return (struct debug_check){address_namer_of(worker), method_namer_of(worker), .arena = worker->arena};
}

void check_ranges_of(const struct worker_state *worker, const struct compile_result *result, struct row *row)
{
    if (result->side.summary.outcome != OUTCOME_CODE)
        return;
    struct output output = result->compilation.output;
    take_inline_scopes(&output, recompile(worker, result, false).rich);
    struct debug_check check = check_at(worker);
    debug_check_output(&check, &output);
    row_add_debug_check(row, &check);
}

void check_ranges_across(const struct worker_state *worker, const struct alignment *alignment, struct row *row)
{
    struct debug_check check = check_at(worker);
    debug_check_alignment(&check, alignment);
    row_add_debug_check(row, &check);
}

bool ranges_are_clean(const struct worker_state *worker, const struct alignment *alignment, struct row *row)
{
    struct debug_check check = {.arena = worker->arena};
    debug_check_alignment(&check, alignment);
    if (!check.findings.count)
        row_add_debug_check(row, &check);
    return !check.findings.count;
}
