// Throws and catches the exception that ends a compile early. This is the only C++ in the product.
#include "jitiface/jit/throw.h"

void throw_exception(enum thrown reason)
{
    throw thrown(reason);
}

enum thrown catch_exception(void (*function)(void *), void *argument)
{
    try {
        function(argument);
        return THROWN_NOTHING;
    } catch (const thrown &reason) {
        return reason;
    } catch (...) {
        return THROWN_FOREIGN;
    }
}
