// SPDX-License-Identifier: GPL-2.0-only
#include "threads/role.h"

#define MAX_SWITCHER	1024	/* bytes; they are short, and written by hand */
#define LOAD_REACH	4	/* instructions between loading a stack's address and using it */
#define FP		29
#define SP		31

static unsigned int source_of(u32 insn)
{
	return insn >> 5 & 31;
}

/* MOV SP, Xn, but for an epilogue's. */
static bool sets_sp(u32 insn)
{
	return (insn & 0xfffffc1f) == 0x9100001f && source_of(insn) != FP && source_of(insn) != SP;
}

/* ADD or SUB X29, SP, #imm */
static bool sets_up_frame(u32 insn)
{
	return (insn & 0xbf8003ff) == 0x910003fd;
}

/* LDR or LDP of @reg, from outside the stack. */
static bool loads(u32 insn, unsigned int reg)
{
	bool pair = (insn & 0xfe400000) == 0xa8400000;

	if (source_of(insn) == FP || source_of(insn) == SP)
		return false;
	return (pair && (insn >> 10 & 31) == reg) ||
	       ((pair || (insn & 0xfec00000) == 0xf8400000) && (insn & 31) == reg);
}

/*
 * A compiler sets SP from a register only in a function with a frame, for alloca()
 * and the like, and then from one that it has computed or kept in that frame.
 */
static void find_switch(struct role *role, const struct image *image, const struct symbol *symbol)
{
	u64 end = min_u64(symbol->end, image->size);

	if (end - symbol->start > MAX_SWITCHER)
		return;
	for (u64 at = symbol->start; at + INSN_SIZE <= end; at += INSN_SIZE)
		role->has_frame |= sets_up_frame(load32(image->bytes + at));
	for (u64 at = symbol->start; at + INSN_SIZE <= end; at += INSN_SIZE) {
		u32 insn = load32(image->bytes + at);

		if (!sets_sp(insn))
			continue;
		role->switches = !role->has_frame;
		for (u64 back = min_u64((at - symbol->start) / INSN_SIZE, LOAD_REACH); back; back--)
			role->switches |= loads(load32(image->bytes + at - back * INSN_SIZE),
						source_of(insn));
		role->switch_offset = at;
		if (role->switches)
			return;
	}
}

/* The function has returned to another than its caller. Returns whether that is explained now. */
bool role_learn_switch(struct roles *roles, const struct role *role)
{
	struct role *own = table_find(&roles->by_symbol, (unsigned long)role->symbol, 0);

	if (own != role || own->switches || !own->switch_offset)
		return false;
	own->switches = true;
	return true;
}

const struct role *role_find(struct roles *roles, const struct image *image,
			     const struct symbol *symbol)
{
	struct role *role = table_obtain(&roles->by_symbol, (unsigned long)symbol, 0,
					 sizeof(*role));
	const char *name = symbol ? symbol->name : "";

	if (role->function)
		return role;
	role->symbol = symbol;
	role->function = function_of(symbol ? image : NULL, symbol);
	role->selected = selection_has_function(roles->selection, role->function);
	if (symbol && image && !role->selected)
		role->copies = selection_copies(roles->selection, role->function, &role->nr_copies);
	role->is_plt_head = !strcmp(name, "[plt]");
	role->is_stub = !symbol || role->is_plt_head || strstr(name, "@plt");
	role->schedules = !strcmp(name, "__schedule");
	role->resumes_unwinding = !strcmp(name, "_Unwind_Resume");
	role->ends_stack = !strcmp(name, "gogo");
	role->regrows = !strcmp(name, "runtime.newstack");
	role->stays_in_fiber = strstr(name, "longjmp");
	if (image && symbol)
		find_switch(role, image, symbol);
	return role;
}
