/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Which code people mean by the name of a function or of an object. Every option that
 * takes such a name asks here. Any thread may call, and answers are remembered until
 * names_forget(), which must come before the images go.
 */
#ifndef CSTRACE_NAMES_H
#define CSTRACE_NAMES_H

#include "program/functions.h"

/*
 * A part of a copy of a function that was inlined, in offsets. Those with the same
 * @entry are one copy, and hold that instruction. Each call of the copy passes it.
 */
struct inlined_range {
	u64 start, end, entry;
};

char *source_name(const struct function *function);
bool function_is_called(const struct function *function, const char *name);
bool object_is_called(const struct function *function, const char *object);
bool image_is_called(const struct image *image, const char *object);
const struct inlined_range *inlined_in(const struct function *host, const char *name, size_t *nr);
bool code_is_called(const struct image *image, u64 offset, const char *name);
u64 *entries_of(const struct image *image, const char *name, size_t *nr);
int names_vet(struct images *images, const char *symbol, const char *object);
void names_forget(void);

#endif
