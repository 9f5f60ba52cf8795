// Builds vtables and makes virtual calls. Nearly every method takes only integers, all in registers; those get a plain
// C thunk and a direct call, since a libffi closure costs about 30 ns and a compile makes hundreds of calls. libffi
// serves the rest, and with REPLAY_LIBFFI=1 in the environment every slot: a port to another host can start from that.
#include "jitiface/description/vtable.h"

#include <ffi.h>

struct slot_signature {
    bool has_thunk;
    unsigned slot;
    uint64_t result_mask;
    ffi_cif call;
    ffi_closure *closure;
};

typedef uint64_t register_method(struct object *self, uint64_t a, uint64_t b, uint64_t c, uint64_t d, uint64_t e);

// clang-format off
#define SIXTEEN(X, high) X(high##0) X(high##1) X(high##2) X(high##3) X(high##4) X(high##5) X(high##6) X(high##7) \
    X(high##8) X(high##9) X(high##a) X(high##b) X(high##c) X(high##d) X(high##e) X(high##f)
#define EACH_THUNK(X) SIXTEEN(X, 0x0) SIXTEEN(X, 0x1) SIXTEEN(X, 0x2) SIXTEEN(X, 0x3) SIXTEEN(X, 0x4) SIXTEEN(X, 0x5) \
    SIXTEEN(X, 0x6) SIXTEEN(X, 0x7) SIXTEEN(X, 0x8) SIXTEEN(X, 0x9) SIXTEEN(X, 0xa) SIXTEEN(X, 0xb) SIXTEEN(X, 0xc) \
    SIXTEEN(X, 0xd) SIXTEEN(X, 0xe) SIXTEEN(X, 0xf)

#define DEFINE_THUNK(slot) \
    static uint64_t thunk_##slot(struct object *self, uint64_t a, uint64_t b, uint64_t c, uint64_t d, uint64_t e) \
    { \
        uint64_t frame[1 + REGISTER_ARGUMENTS] = {0, a, b, c, d, e}; \
        return self->handle(self, frame, slot); \
    }
#define NAME_THUNK(slot) thunk_##slot,

EACH_THUNK(DEFINE_THUNK)
static register_method *const thunks[] = {EACH_THUNK(NAME_THUNK)};
// clang-format on

static void enter_closure(ffi_cif *call, void *result, void **arguments, void *data)
{
    const struct slot_signature *signature = data;
    struct object *self = *(struct object **)arguments[0];
    uint64_t frame[FRAME_WORDS] = {0};
    for (unsigned i = 1; i < call->nargs; i++)
        memcpy(&frame[i], arguments[i], call->arg_types[i]->size);
    *(uint64_t *)result = self->handle(self, frame, signature->slot);
}

// Every integer takes a whole register or stack word.
static ffi_type *ffi_type_of(struct abi_type type)
{
    const struct value_type *value = type.pointers ? NULL : value_type(type.name);
    if (value && value->kind == VALUE_FLOAT)
        return value->width == sizeof(float) ? &ffi_type_float : &ffi_type_double;
    return &ffi_type_uint64;
}

static bool thunks_are_allowed(void)
{
    const char *only_libffi = getenv("REPLAY_LIBFFI");
    return !only_libffi || strcmp(only_libffi, "1") != 0;
}

static bool build_slot(struct slot_signature *signature, const struct abi_method *method, bool may_have_thunk,
                       void **code, struct arena *arena)
{
    const struct value_type *result = value_type(method->result.name);
    unsigned result_width = method->result.pointers ? sizeof(void *) : result ? result->width : 0;
    signature->result_mask = result_width ? UINT64_MAX >> (64 - 8 * result_width) : 0;

    unsigned count = 1 + (unsigned)method->parameters.count;
    ffi_type **types = arena_new(arena, ffi_type *, count);
    types[0] = &ffi_type_pointer;
    signature->has_thunk = may_have_thunk && signature->slot < COUNT_OF(thunks) && count <= 1 + REGISTER_ARGUMENTS &&
                           ffi_type_of(method->result) == &ffi_type_uint64;
    for (unsigned i = 1; i < count; i++) {
        types[i] = ffi_type_of(method->parameters.items[i - 1]);
        signature->has_thunk &= types[i] == &ffi_type_uint64;
    }
    if (signature->has_thunk) {
        *code = (void *)thunks[signature->slot];
        return true;
    }
    signature->closure = ffi_closure_alloc(sizeof *signature->closure, code);
    return signature->closure &&
           ffi_prep_cif(&signature->call, FFI_DEFAULT_ABI, count, ffi_type_of(method->result), types) == FFI_OK &&
           ffi_prep_closure_loc(signature->closure, &signature->call, enter_closure, signature, *code) == FFI_OK;
}

bool vtable_build(struct vtable *vtable, const struct abi_class *class, struct arena *arena, struct error *error)
{
    bool may_have_thunk = thunks_are_allowed();
    vtable->count = class->methods.count;
    vtable->slots = arena_new(arena, void *, vtable->count);
    vtable->signatures = arena_new(arena, struct slot_signature, vtable->count);
    for (unsigned slot = 0; slot < vtable->count; slot++) {
        vtable->signatures[slot].slot = slot;
        if (!build_slot(&vtable->signatures[slot], &class->methods.items[slot], may_have_thunk, &vtable->slots[slot],
                        arena))
            return fail(error, "libffi cannot make an entry point for %s", class->methods.items[slot].name);
    }
    return true;
}

void vtable_free(struct vtable *vtable)
{
    for (size_t slot = 0; slot < vtable->count; slot++)
        if (vtable->signatures[slot].closure)
            ffi_closure_free(vtable->signatures[slot].closure);
}

uint64_t vtable_call(const struct vtable *vtable, void *object, unsigned slot, uint64_t *frame)
{
    struct slot_signature *signature = &vtable->signatures[slot];
    void *code = ((struct object *)object)->slots[slot];
    uint64_t result = 0;
    if (signature->has_thunk) {
        result = ((register_method *)code)(object, frame[1], frame[2], frame[3], frame[4], frame[5]);
    } else {
        void *arguments[FRAME_WORDS] = {&object};
        for (unsigned i = 1; i < signature->call.nargs; i++)
            arguments[i] = &frame[i];
        ffi_call(&signature->call, FFI_FN(code), &result, arguments);
    }
    return frame[0] = result & signature->result_mask;
}
