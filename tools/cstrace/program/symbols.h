/* SPDX-License-Identifier: GPL-2.0-only */
/* The functions of one image, by their offset in its file. */
#ifndef CSTRACE_SYMBOLS_H
#define CSTRACE_SYMBOLS_H

#include <gelf.h>

#include "util.h"

struct symbol {
	u64 start, end;		/* @end is exclusive */
	char *name;
	char *version;		/* or NULL */
	char *module;		/* of the kernel, in brackets, or NULL */
	int rank;		/* the highest names an address that has aliases */
	bool sized;
	bool is_ifunc;		/* until ifuncs_resolve() */
	bool stands_in;		/* for code without a name: see functions.h */
};

/* Executable bytes of a file, and the address that they were linked for. */
struct segment {
	u64 address, offset, size;
};

struct symbols {
	struct segment *segments;
	size_t nr_segments;
	struct symbol *list;
	size_t nr;
	struct symbol *aliases;	/* the other names of those in @list, by start too */
	size_t nr_aliases;
};

bool symbols_offset(const struct symbols *symbols, u64 address, u64 *offset);
struct symbol *symbols_add(struct symbols *symbols, const char *name, u64 address, u64 size,
			   bool sized);
bool symbols_add_elf(struct symbols *symbols, Elf *elf, u32 section_type);
void symbols_add_plt(struct symbols *symbols, Elf *elf);
void symbols_add_kallsyms(struct symbols *symbols, const char *path);
void symbols_finish(struct symbols *symbols);
const struct symbol *symbols_find(const struct symbols *symbols, u64 offset, u64 *end);
const struct symbol *symbols_aliases(const struct symbols *symbols, const struct symbol *symbol,
				     size_t *nr);
Elf_Data *section_named(Elf *elf, const char *wanted, GElf_Shdr *header);
const char *soname_of(Elf *elf);
void symbols_free(struct symbols *symbols);

#endif
