// Drafts lines of meaning. A signature cannot tell which way a pointer's data flows, so a person has to check each.
#include "jitiface/derive/derive.h"

static void draft_type(struct abi_type type, bool is_result, struct buffer *out)
{
    bool is_text = strcmp(type.name, "char") == 0 && type.pointers,
         is_void = strcmp(type.name, "void") == 0 && type.pointers;
    unsigned pointers = type.pointers - (is_text || is_void);
    if (pointers > !is_result)
        buffer_printf(out, "%s%s[COUNT]", is_result ? "" : "out ", type.name);
    else
        buffer_printf(out, "%s%s", pointers ? "out " : "", is_text ? "string" : is_void ? "address" : type.name);
}

static void draft_line(const struct abi_method *method, struct buffer *out)
{
    buffer_printf(out, "%s(", method->name);
    for (size_t i = 0; i < method->parameters.count; i++) {
        buffer_text(out, i ? ", " : "");
        draft_type(method->parameters.items[i], false, out);
        buffer_printf(out, " argument%zu", i + 1);
    }
    buffer_byte(out, ')');
    if (method->result.pointers || strcmp(method->result.name, "void") != 0) {
        buffer_text(out, " -> ");
        draft_type(method->result, true, out);
    }
}

size_t describe_gaps(const struct interface *interface, struct buffer *out)
{
    const struct abi_class *info = abi_class(&interface->abi, "ICorJitInfo");
    size_t count = 0;
    vector_each (query, &interface->queries) {
        if (query->not_accounted) {
            buffer_printf(out, "# %s is not accounted for: %s\n", query->name, query->not_accounted);
            count++;
        }
        if (!query->problem)
            continue;
        buffer_printf(out, "# %s is undescribed: %s\n# ", query->name, query->problem);
        draft_line(&info->methods.items[query->index], out);
        buffer_byte(out, '\n');
        count++;
    }
    return count;
}
