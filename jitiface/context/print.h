// Queries and answers as text, on one line: `getClassSize(class=0x7f10a8) -> return=16`.
#pragma once

#include "jitiface/context/entry.h"

void key_print(struct buffer *out, const struct interface *interface, struct key key);
void entry_print(struct buffer *out, const struct interface *interface, const struct entry *entry);
void notification_print(struct buffer *out, const struct notification *notification);
