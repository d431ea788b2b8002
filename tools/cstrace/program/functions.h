/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Functions as people name them. Code without a symbol gets a stand-in, one for
 * each function that its unwind table shows, which is called "object+0x1234".
 *
 * Any thread may call. What is returned lasts until functions_forget(), and
 * points into images, which must last as long.
 */
#ifndef CSTRACE_FUNCTIONS_H
#define CSTRACE_FUNCTIONS_H

#include "program/image.h"

/* The same code is the same function in every recording. */
struct function {
	u32 number;		/* from 1, without holes */
	char *name;		/* demangled */
	char *bare;		/* the same without its parameters */
	const char *object;
	const struct image *image;	/* NULL if the code is not at hand */
	const struct symbol *symbol;	/* likewise */
};

const struct symbols *stand_ins(const struct image *image);
const struct symbol *symbol_or_stand_in(const struct image *image, u64 offset);
const struct function *function_of(const struct image *image, const struct symbol *symbol);
u32 functions_count(void);
void functions_forget(void);

char *demangle(const char *name);
char *demangle_without_type(const char *name);
char *demangle_bare(const char *name);
u64 link_address(const struct image *image, u64 offset);

#endif
