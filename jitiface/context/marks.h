// Bad-inlinee marks. A JIT that finds a method unfit for inlining tells the runtime, which from then on gives that
// method the attribute "do not inline". So a context shows the marks that the recording JIT made in earlier compiles,
// and another JIT might not have made them.
#pragma once

#include "jitiface/context/marshal.h"

// What getMethodAttribs or getCallInfo says of a method. All zeroes for any other query.
struct method_attributes {
    uint64_t method, attributes;
};
struct method_attributes call_attributes(const struct call *call);
void call_set_attributes(const struct call *call, uint64_t attributes);
struct method_attributes entry_attributes(const struct interface *interface, const struct entry *entry);

// The method that the entry marks as a bad inlinee, or 0.
uint64_t entry_marked_method(const struct interface *interface, const struct entry *entry);
// Whether some answer in the context shows the method without "do not inline".
bool context_shows_inlinable(const struct context *context, uint64_t method);

// A mark from before a context's compile.
struct inherited_mark {
    uint64_t method;
    bool stands; // Otherwise the JIT is answered as if there were no mark.
    bool knows_can_inline;
    uint32_t can_inline;       // What that query would answer without the mark.
    const struct entry *entry; // The context's own for it; or NULL.
};
typedef VECTOR(struct inherited_mark) inherited_marks;

// The marks that the context records, each with `stands` set.
inherited_marks context_marks(const struct context *context, struct arena *arena);
// NULL where there is none.
struct inherited_mark *find_mark(const inherited_marks *marks, uint64_t method);

// What one compile did about a method that it marked, or whose inherited mark it did not see.
struct mark_use {
    uint64_t method;
    bool tried; // It asked canInline, so a call may have become an inline candidate, which can show in the code.
    bool made;
};
typedef VECTOR(struct mark_use) mark_uses;
// NULL where there is none.
struct mark_use *find_mark_use(const mark_uses *uses, uint64_t method);
// Sets `stands` for each hidden mark that the compile made again after it had tried the inline, since the attempt can
// change the code. Returns whether there was any, and so whether to compile again.
bool marks_restore(inherited_marks *marks, const mark_uses *uses);
