// Bad-inlinee marks. A JIT that finds a method unfit for inlining tells the runtime, which from then on gives that
// method the attribute "do not inline". So a context shows the marks that the recording JIT made in earlier compiles,
// and another JIT might not have made them.
#pragma once

#include "jitiface/context/context.h"
#include "jitiface/context/marshal.h"

// What getMethodAttribs or getCallInfo says of a method. All zeroes for any other query.
struct method_attributes {
    uint64_t method, attributes;
};
struct method_attributes call_attributes(const struct call *call);
void call_set_attributes(const struct call *call, uint64_t attributes);
struct method_attributes entry_attributes(const struct interface *interface, const struct entry *entry);

// A mark from before a context's compile.
struct inherited_mark {
    uint64_t method;
    bool stands; // Otherwise the JIT is answered as if there were no mark.
    bool knows_can_inline;
    uint32_t can_inline;       // What that query would answer without the mark.
    const struct entry *entry; // The context's own for it; or NULL.
};
typedef VECTOR(struct inherited_mark) inherited_marks;

// Those that the context tells of. None stands.
inherited_marks context_marks(const struct context *context, struct arena *arena);
// NULL where there is none.
struct inherited_mark *find_mark(const inherited_marks *marks, uint64_t method);

// What one compile did about a method that it marked, or whose inherited mark it did not see.
struct mark_use {
    uint64_t method;
    uint32_t open_attempts; // Calls of beginInlining that no decision has followed yet.
    bool tried;             // It asked whether the method can be inlined.
    bool made;
    bool made_late; // By then a call of it had become an inline candidate, which can show in the code.
};
typedef VECTOR(struct mark_use) mark_uses;
// NULL where there is none.
struct mark_use *find_mark_use(const mark_uses *uses, uint64_t method);
