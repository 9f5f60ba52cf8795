// Joins the checks of diff/debug to rows.
#include "replay/asmdiffs/debug_ranges.h"

#include "diff/report/attachments.h"
#include "replay/asmdiffs/recompile.h"

enum {
    FINDINGS_KEPT = 20, // Of one context. All are counted.
};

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

static void put_in_row(const struct debug_check *check, struct row *row)
{
    row->facts.debug = (struct debug_counts){(uint32_t)check->findings.count - check->shifted, check->shifted,
                                             check->checked, check->not_checked};
    struct buffer text = {0};
    for (size_t i = 0; i < MIN(check->findings.count, FINDINGS_KEPT); i++)
        buffer_printf(&text, "%s\n%s\n", check->findings.items[i].text, check->findings.items[i].excerpt);
    if (check->findings.count > FINDINGS_KEPT)
        buffer_printf(&text, "(findings left out: %zu)\n", check->findings.count - FINDINGS_KEPT);
    row_attach(row, ATTACHMENT_FINDINGS, text.bytes, text.size, check->arena);
    buffer_free(&text);
}

void check_ranges_of(const struct worker_state *worker, const struct compile_result *result, struct row *row)
{
    if (result->side.summary.outcome != OUTCOME_CODE)
        return;
    struct output output = result->compilation.output;
    take_inline_scopes(&output, recompile(worker, result, false).rich);
    struct debug_check check = check_at(worker);
    debug_check_output(&check, &output);
    put_in_row(&check, row);
}

void check_ranges_across(const struct worker_state *worker, const struct alignment *alignment, struct row *row)
{
    struct debug_check check = check_at(worker);
    debug_check_alignment(&check, alignment);
    put_in_row(&check, row);
}

bool ranges_are_clean(const struct worker_state *worker, const struct alignment *alignment, struct row *row)
{
    struct debug_check check = {.arena = worker->arena};
    debug_check_alignment(&check, alignment);
    if (!check.findings.count)
        put_in_row(&check, row);
    return !check.findings.count;
}
