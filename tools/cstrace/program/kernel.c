// SPDX-License-Identifier: GPL-2.0-only
/*
 * With KPTI, every exception from user space passes through a trampoline. Its
 * code is in kcore, but it runs at a second, fixed address that nothing records.
 * The kernel's way back has that address as a constant, so read it from there.
 */
#include "program/code.h"
#include "program/kernel.h"

#define MOVE_MASK	0xff800000
#define MOVN		0x92800000
#define MOVK		0xf2800000
#define BR		0xd61f0000

static const struct symbol *named(const struct image *kernel, const char *name)
{
	for (size_t i = 0; i < kernel->symbols.nr; i++)
		if (!strcmp(kernel->symbols.list[i].name, name))
			return &kernel->symbols.list[i];
	return NULL;
}

/* The first negative constant that @function builds in a register and jumps to, or 0. */
static u64 constant_jump(const struct image *kernel, const struct symbol *function)
{
	u64 value = 0;
	u32 reg = 0;

	for (u64 at = function->start; at + INSN_SIZE <= function->end; at += INSN_SIZE) {
		u32 insn = load32(kernel->bytes + at), shift = 16 * (insn >> 21 & 3);
		u64 part = (u64)(insn >> 5 & 0xffff) << shift;

		if ((insn & MOVE_MASK) == MOVN) {
			reg = insn & 0x1f;
			value = ~part;
		} else if (value && (insn & MOVE_MASK) == MOVK && (insn & 0x1f) == reg) {
			value = (value & ~(0xffffULL << shift)) | part;
		} else if (value && insn == (BR | reg << 5)) {
			return value;
		}
	}
	return 0;
}

static bool find_trampoline(const struct image *kernel, struct segment *alias)
{
	const struct symbol *first = named(kernel, "tramp_vectors");
	const struct symbol *last = named(kernel, "tramp_exit");
	const struct symbol *way_back = named(kernel, "ret_to_user");
	u64 address = way_back ? constant_jump(kernel, way_back) : 0;

	if (!first || !last || !address || last->start < first->start)
		return false;
	*alias = (struct segment){
		.address = address - (last->start - first->start),
		.offset = first->start,
		.size = last->end - first->start,
	};
	return true;
}

static void map_segment(struct space *space, struct image *kernel, const struct segment *segment)
{
	space_add(space, &(struct mapping){
		.start = segment->address,
		.end = segment->address + segment->size,
		.bias = segment->address - segment->offset,
		.image = kernel,
	});
}

/*
 * Modules may lie on both sides of the kernel, and their segment then spans it.
 * As for symbols, the first segment that has an address counts.
 */
static void map_kcore_segment(struct space *space, struct image *kernel, size_t index)
{
	const struct segment *all = kernel->symbols.segments;
	u64 at = all[index].address, end = at + all[index].size;

	while (at < end) {
		u64 next = end;
		bool taken = false;

		for (const struct segment *s = all; s < all + index && !taken; s++) {
			taken = at - s->address < s->size && s->address + s->size > at;
			if (taken)
				next = s->address + s->size;
			else if (s->address > at && s->address < next)
				next = s->address;
		}
		if (!taken)
			map_segment(space, kernel, &(struct segment){
				.address = at,
				.offset = all[index].offset + (at - all[index].address),
				.size = next - at,
			});
		at = next;
	}
}

/* Of the kernel's mappings that perf records, keep those of modules' files. */
void kernel_add_module(struct space *space, const struct mapping *mapping)
{
	if (mapping->end > mapping->start && *mapping->image->path == '/' &&
	    strstr(basename(mapping->image->path), ".ko"))
		space_add(space, mapping);
}

/* Fill @space with the code of kcore, if any. That has the modules too, as they really ran. */
void kernel_map(struct space *space, struct image *kernel)
{
	struct segment trampoline;

	for (size_t i = 0; i < kernel->symbols.nr_segments; i++)
		map_kcore_segment(space, kernel, i);
	if (kernel->bytes && find_trampoline(kernel, &trampoline))
		map_segment(space, kernel, &trampoline);
	space_index(space);
}
