/* SPDX-License-Identifier: GPL-2.0-only */
/* What the rules for stacks need to know of a function. */
#ifndef CSTRACE_ROLE_H
#define CSTRACE_ROLE_H

#include "decoder.h"

#define NR_RECENT_ROLES	1024

struct role {
	const struct symbol *symbol;
	const struct function *function;
	bool selected;
	const struct inlined_range *copies;	/* in it, of the function that is selected */
	size_t nr_copies;
	bool is_stub;		/* it only passes a call on */
	bool is_plt_head;	/* which leads to the dynamic linker */
	bool schedules;		/* the kernel's scheduler */
	bool resumes_unwinding;	/* its caller has cleaned up, and is over */
	bool ends_stack;	/* nothing comes back to the stack that it leaves */
	bool regrows;		/* it goes back to the stack that called for it */
	bool stays_in_fiber;	/* it is meant to jump to a caller */

	/*
	 * A "switcher" puts another stack in place: swapcontext(), longjmp(), and what
	 * runtimes with fibers have. One that keeps a frame may only borrow that stack.
	 */
	bool switches, has_frame;
	u64 switch_offset;	/* of the instruction that does it */
};

struct roles {
	const struct selection *selection;
	struct role inlined;	/* of all such copies */
	struct table by_symbol;
	const struct role *recent[NR_RECENT_ROLES];
};

bool role_learn_switch(struct roles *roles, const struct role *role);
const struct role *role_find(struct roles *roles, const struct image *image,
			     const struct symbol *symbol);

static inline const struct role *role_of(struct roles *roles, const struct image *image,
					 const struct symbol *symbol)
{
	size_t slot = (unsigned long)symbol / sizeof(*symbol) % NR_RECENT_ROLES;

	if (!roles->recent[slot] || roles->recent[slot]->symbol != symbol)
		roles->recent[slot] = role_find(roles, image, symbol);
	return roles->recent[slot];
}

#endif
