// A fixture JIT whose GC information depends on what FixtureDependence names, in the context that FixtureContext
// numbers. With FixtureCrash set, it crashes instead of making the other output.
#include "jitiface/host.h"
#include "support/clock.h"
#include "support/random.h"
#include "tests/fixtures/wrapper.h"

enum {
    PROBED_WORDS = 512,
};

static const struct host_methods *const *host;
static const char *dependence;
static uint32_t target, previous;

struct state {
    uint8_t *gc_info;
    uint64_t code;
};

void start_wrapper(void *given_host);
__attribute__((visibility("default"))) void jitStartup(void *given_host);

void jitStartup(void *given_host)
{
    host = given_host;
    start_wrapper(given_host);
    dependence = fixture_text("FixtureDependence");
    target = (uint32_t)fixture_number("FixtureContext", 0);
}

static uint64_t fresh_heap_word(void)
{
    uint64_t *memory = (*host)->allocate_memory((void *)host, PROBED_WORDS * sizeof *memory), word = memory[7];
    (*host)->free_memory((void *)host, memory);
    return word;
}

// From deeper than the harness's own calls have been.
__attribute__((noinline)) static uint64_t fresh_stack_word(void)
{
    uint64_t words[16 * PROBED_WORDS], word;
    __asm__ volatile("mov (%1), %0" : "=r"(word) : "r"(&words[0]));
    return word;
}

static bool is(const char *name)
{
    return strcmp(dependence, name) == 0;
}

static uint8_t mixed(uint64_t value)
{
    return value ? (uint8_t)(random_next(&value) | 1) : 0;
}

static uint8_t planted_before(struct wrapped *wrapped)
{
    if (is("stack"))
        return mixed(fresh_stack_word());
    uint64_t method = WRAPPED_METHOD(wrapped, ftn);
    if (is("handle-order"))
        return method < WRAPPED_CALL(wrapped, "getMethodClass", method);
    if (is("handle-bits"))
        return mixed(method & 0xfff8);
    if (is("handle-tags"))
        return mixed(method & 7);
    if (is("heap"))
        return mixed(fresh_heap_word());
    return is("chance") ? mixed(clock_microseconds()) : is("order") && previous > target;
}

static uint32_t compile(struct wrapped *wrapped)
{
    struct state state = {0};
    uint32_t number = fixture_context_number();
    uint8_t change = number && number == target ? planted_before(wrapped) : 0;
    previous = MAX(previous, number);
    if (change && fixture_number("FixtureCrash", 0))
        abort();
    wrapped->state = &state;
    uint32_t result = wrapped_compile(wrapped);
    wrapped->state = NULL;
    if (number == target && state.gc_info)
        *state.gc_info ^= is("address")       ? mixed(state.code >> 12)
                          : is("page-offset") ? mixed(state.code & 0xfff)
                                              : change;
    return result;
}

static uint64_t call(struct wrapped *wrapped, const struct query *query, uint64_t *frame)
{
    struct state *state = wrapped->state;
    uint64_t result = wrapped_forward(wrapped, query, frame);
    if (state && query->traits.hook == HOOK_GC_INFO)
        state->gc_info = as_pointer(result);
    if (state && query->traits.hook == HOOK_UNWIND)
        state->code = frame[1];
    return result;
}

const struct fixture fixture = {NULL, compile, call};
