// The only C++ in the product.
#include "jitiface/jit/throw.h"

void unwind_start(enum unwinding reason)
{
    throw unwinding(reason);
}

enum unwinding unwind_catch(void (*function)(void *), void *argument)
{
    try {
        function(argument);
        return UNWINDING_NONE;
    } catch (const unwinding &reason) {
        return reason;
    } catch (...) {
        return UNWINDING_FOREIGN;
    }
}
