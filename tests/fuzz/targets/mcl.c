// A list of context numbers.
#include "collections/selection/selection.h"
#include "tests/fuzz/fuzz.h"

FUZZ(data, size)
{
    struct error error;
    char *text = fuzz_text(data, size);
    index_list list = {0};
    uint32_t last = 0;
    if (index_list_parse(&list, text, &error))
        vector_each (range, &list) {
            fuzz_require(last < range->first && range->first <= range->last, "the ranges are sorted and apart");
            last = range->last;
        }
    vector_free(&list);
    free(text);
    return 0;
}
