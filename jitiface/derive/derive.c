// Builds one probe for each target. Its debug information gives slots, layouts and enums; running it gives what only
// code can tell: the GUID, the values of macros, and which instruction sets depend on which.
#include "jitiface/derive/derive.h"

#include "jitiface/derive/internal.h"

#include <inttypes.h>

// Every known target is probed. Layouts are taken from the first; the others add enumerators and instruction sets.
static const struct target_info *const targets = &target_infos[ARCHITECTURE_UNKNOWN + 1];
enum {
    TARGET_COUNT = ARCHITECTURE_COUNT - 1,
};

static const char instruction_set_enum[] = "CORINFO_InstructionSet";

// A compiler describes an abstract class only where it emits the vtable, which a derived constructor forces.
// UntypedEnums lists the enums that travel as plain integers or bit fields, so that no method leads to them.
static const char probe_source[] =
    "#define EMIT(Base) struct Emit##Base : Base { Emit##Base(); }; Emit##Base::Emit##Base() {}\n"
    "EMIT(ICorJitInfo) EMIT(ICorJitCompiler) EMIT(ICorJitHost)\n"
    // A qualified name means the headers' own type where they have one, and the stand-in otherwise.
    "namespace absent { typedef int CorInfoArch, CorInfoHelpFunc, CorJitResult, CorInfoMethodRuntimeFlags; }\n"
    "using namespace absent;\n"
    "struct UntypedEnums { CORJIT_FLAGS::CorJitFlag a; CorInfoFlag b; CorInfoType c; CorInfoInline d; ::CorInfoArch "
    "e;\n"
    "    ::CorInfoHelpFunc f; ::CorJitResult g; ::CorInfoMethodRuntimeFlags h; } untyped_enums;\n"
    "static void print_guid(const GUID &guid) {\n"
    "    printf(\"%08x-%04x-%04x-\", guid.Data1, guid.Data2, guid.Data3);\n"
    "    for (int i = 0; i < 8; i++)\n"
    "        printf(i == 2 ? \"-%02x\" : \"%02x\", guid.Data4[i]);\n"
    "}\n"
    // A line for each bit, with a 1 for each other bit that cannot stay on without it.
    "static void print_dependents() {\n"
    "    CORINFO_InstructionSetFlags all;\n"
    "    const int bits = 8 * sizeof all;\n"
    "    for (int bit = 0; bit < bits; bit++)\n"
    "        all.AddInstructionSet(CORINFO_InstructionSet(bit));\n"
    "    all = EnsureInstructionSetFlagsAreValid(all);\n"
    "    for (int bit = 0; bit < bits; bit++, puts(\"\")) {\n"
    "        CORINFO_InstructionSetFlags rest = all;\n"
    "        rest.RemoveInstructionSet(CORINFO_InstructionSet(bit));\n"
    "        rest = EnsureInstructionSetFlagsAreValid(rest);\n"
    "        for (int other = 0; other < bits; other++) {\n"
    "            CORINFO_InstructionSet set = CORINFO_InstructionSet(other);\n"
    "            putchar('0' + (other != bit && all.HasInstructionSet(set) && !rest.HasInstructionSet(set)));\n"
    "        }\n"
    "    }\n"
    "}\n"
    "#define PRINT_MACRO(name) printf(\"  %#x %s\\n\", unsigned(name), #name);\n"
    "int main(int, char **arguments) {\n"
    "    if (strcmp(arguments[1], \"guid\") == 0) print_guid(JITEEVersionIdentifier);\n"
    "    if (strcmp(arguments[1], \"dependents\") == 0) print_dependents();\n"
    "    if (strcmp(arguments[1], \"macros\") == 0) { PRINT_MACROS }\n"
    "}\n";

struct derivation {
    struct probes probes;
    struct {
        const char *program;
        struct debug_info info;
        struct layout layout;
    } built[TARGET_COUNT];
    struct buffer printed;
    struct buffer *out;
};

static int compare_names(const void *a, const void *b)
{
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

// The probe's source, made to print each relocation macro.
static const char *make_source(struct derivation *job, struct error *error)
{
    struct arena *arena = &job->probes.arena;
    if (!probe_macros(&job->probes, targets[0].source_macro, &job->printed, error))
        return NULL;
    word_list names = {0};
    struct lines lines = lines_of(buffer_string(&job->printed));
    for (char *line; (line = lines_next(&lines));) {
        if (!starts_with(line, "#define IMAGE_REL_"))
            continue;
        const char *name = line + strlen("#define ");
        size_t length = strcspn(name, " (");
        if (name[length] == ' ')
            arena_push(arena, &names, arena_copy(arena, name, length));
    }
    vector_sort(&names, compare_names);

    job->printed.size = 0;
    vector_each (name, &names)
        buffer_printf(&job->printed, " PRINT_MACRO(%s)", *name);
    // A target's headers need not define the macros of the first.
    return arena_printf(arena, "#ifdef %s\n#define PRINT_MACROS%s\n#else\n#define PRINT_MACROS\n#endif\n%s",
                        targets[0].source_macro, buffer_string(&job->printed), probe_source);
}

static bool build_probes(struct derivation *job, struct error *error)
{
    const char *source = make_source(job, error);
    bool ok = source;
    for (size_t i = 0; ok && i < TARGET_COUNT; i++) {
        job->built[i].program = probe_build(&job->probes, targets[i].source_macro, source, error);
        ok = job->built[i].program &&
             debug_info_open(&job->built[i].info, job->built[i].program, &job->probes.arena, error) &&
             layout_describe(&job->built[i].info, &job->probes.arena, &job->built[i].layout, error);
    }
    return ok;
}

// What a target's probe prints, until the next question.
static char *ask(struct derivation *job, size_t target, const char *question, struct error *error)
{
    job->printed.size = 0;
    bool ok = probe_run(&job->probes, job->built[target].program, question, &job->printed, error);
    return ok ? buffer_string(&job->printed) : NULL;
}

static bool write_layouts(struct derivation *job, struct error *error)
{
    const char *guid = ask(job, 0, "guid", error);
    if (!guid)
        return false;
    buffer_text(job->out, "# A JIT-EE interface on a 64-bit host, derived from its headers.\n");
    for (size_t i = 1; i < TARGET_COUNT; i++)
        if (strcmp(job->built[i].layout.text, job->built[0].layout.text) != 0)
            buffer_printf(job->out, "# Not for %s: its slots or layouts differ from these, which are for %s.\n",
                          targets[i].source_macro, targets[0].source_macro);
    buffer_printf(job->out, "\nguid %s\nname dotnet/runtime %.8s\n%s", guid, guid, job->built[0].layout.text);
    return true;
}

// Negative values are given as the unsigned number of the enum's size.
static uint64_t value_of(Dwarf_Die *enumeration, Dwarf_Die *enumerator)
{
    uint64_t bits = 8 * die_number(enumeration, DW_AT_byte_size), value = die_number(enumerator, DW_AT_const_value);
    return bits && bits < 64 ? value & ((UINT64_C(1) << bits) - 1) : value;
}

// Gives the enumerators of all targets, each once.
static void write_enum(struct derivation *job, const char *name)
{
    if (strcmp(name, instruction_set_enum) == 0 ||
        strstr(buffer_string(job->out), arena_printf(&job->probes.arena, "\nenum %s\n", name)))
        return;
    size_t start = job->out->size;
    for (size_t i = 0; i < TARGET_COUNT; i++) {
        Dwarf_Die *enumeration = debug_info_find(&job->built[i].info, name);
        if (!enumeration)
            continue;
        if (job->out->size == start)
            buffer_printf(job->out, "\nenum %s\n", name);
        die_each (enumerator, enumeration, DW_TAG_enumerator) {
            uint64_t value = value_of(enumeration, &enumerator);
            const char *line =
                arena_printf(&job->probes.arena, value > UINT16_MAX ? "  %#" PRIx64 " %s\n" : "  %" PRIu64 " %s\n",
                             value, die_name(&enumerator));
            if (i == 0 || !strstr(buffer_string(job->out) + start, line))
                buffer_text(job->out, line);
        }
    }
}

static bool write_constants(struct derivation *job, struct error *error)
{
    Dwarf_Die type;
    die_each (member, debug_info_find(&job->built[0].info, "UntypedEnums"), DW_TAG_member)
        if (die_type(&member, &type))
            write_enum(job, die_name(&type));
    vector_each (name, &job->built[0].layout.enums)
        write_enum(job, *name);
    const char *macros = ask(job, 0, "macros", error);
    if (macros && *macros)
        buffer_printf(job->out, "\nenum macros\n%s", macros);
    return macros;
}

// NULL for the enumerators that mark the ends of the range.
static const char *instruction_set_name(Dwarf_Die *enumerator)
{
    const char *name = die_name(enumerator);
    name += starts_with(name, "InstructionSet_") ? strlen("InstructionSet_") : 0;
    return strcmp(name, "ILLEGAL") == 0 || strcmp(name, "NONE") == 0 ? NULL : name;
}

static bool write_instruction_sets(struct derivation *job, size_t target, struct error *error)
{
    const char *table = ask(job, target, "dependents", error);
    if (!table)
        return false;
    size_t bits = strcspn(table, "\n");
    Dwarf_Die *sets = debug_info_find(&job->built[target].info, instruction_set_enum);
    if (!sets || strlen(table) != bits * (bits + 1))
        return fail(error, "the probe for %s reports no instruction sets", targets[target].source_macro);

    buffer_printf(job->out, "\nisa %s\n", targets[target].name);
    die_each (set, sets, DW_TAG_enumerator) {
        uint64_t bit = value_of(sets, &set);
        if (!instruction_set_name(&set) || bit >= bits)
            continue;
        buffer_printf(job->out, "  %" PRIu64 " %s", bit, instruction_set_name(&set));
        die_each (other, sets, DW_TAG_enumerator) {
            uint64_t other_bit = value_of(sets, &other);
            if (instruction_set_name(&other) && other_bit < bits && table[bit * (bits + 1) + other_bit] == '1')
                buffer_printf(job->out, " %s", instruction_set_name(&other));
        }
        buffer_byte(job->out, '\n');
    }
    return true;
}

bool derive_abi(const char *checkout, struct buffer *abi_text, struct error *error)
{
    LOCAL_BUFFER(out);
    struct derivation job = {.out = &out};
    bool ok = probes_open(&job.probes, checkout, error) && build_probes(&job, error) && write_layouts(&job, error) &&
              write_constants(&job, error);
    for (size_t i = 0; ok && i < TARGET_COUNT; i++)
        ok = !targets[i].has_instruction_sets || write_instruction_sets(&job, i, error);
    if (ok)
        buffer_append(abi_text, out.bytes, out.size);

    for (size_t i = 0; i < TARGET_COUNT; i++)
        dwarf_end(job.built[i].info.dwarf);
    probes_close(&job.probes);
    buffer_free(&job.printed);
    return ok;
}
