// SPDX-License-Identifier: GPL-2.0-only
/*
 * The symbol of an indirect function is on its resolver, which runs once and returns
 * the address of the real code. People mean that code. So each function whose address
 * the resolver takes gets the name, and the resolver becomes "NAME.resolver".
 */
#include <stdlib.h>

#include "program/code.h"
#include "program/functions.h"
#include "program/ifunc.h"
#include "program/unwind.h"

#define MAX_RESOLVER	4096	/* bytes that are read of one */
#define RANK_BELOW_OWN	500	/* a function's own symbol is the better name */

struct search {
	const struct image *image;
	u64 *starts;		/* of all functions, in order */
	size_t nr_starts;
	u64 *targets;		/* indexes into @starts */
	size_t nr_targets;
};

static s64 signed_field(u32 value, unsigned int bits)
{
	return (s64)(((value & (BIT(bits) - 1)) ^ BIT(bits - 1)) - BIT(bits - 1));
}

/* What the loader will put into the slot of the global offset table at @address, or 0. */
static u64 slot_value(Elf *elf, u64 address)
{
	GElf_Shdr header;
	Elf_Data *relocations = section_named(elf, ".rela.dyn", &header);
	Elf_Data *symbols = section_named(elf, ".dynsym", &header);
	Elf_Data *got = section_named(elf, ".got", &header);
	GElf_Sym symbol = {};
	GElf_Rela rela;

	if (!got || !got->d_buf || got->d_size < 8 || address - header.sh_addr > got->d_size - 8)
		return 0;
	for (int i = 0; gelf_getrela(relocations, i, &rela); i++) {
		if (rela.r_offset != address)
			continue;
		gelf_getsym(symbols, (int)GELF_R_SYM(rela.r_info), &symbol);
		return symbol.st_value + rela.r_addend;
	}
	return load64((const u8 *)got->d_buf + (address - header.sh_addr));
}

static size_t starts_up_to(const struct search *search, u64 offset)
{
	return count_up_to(search->starts, search->nr_starts, offset);
}

static void add_if_function(struct search *search, u64 address)
{
	size_t nr;
	u64 offset;

	if (!symbols_offset(&search->image->symbols, address, &offset))
		return;
	nr = starts_up_to(search, offset);
	if (nr && nr < search->nr_starts && search->starts[nr - 1] == offset)
		*APPEND(search->targets, search->nr_targets) = nr - 1;
}

/* Collect the functions whose addresses the one at @start takes, or else its callees do. */
static void scan(struct search *search, u64 start, bool follow)
{
	const struct image *image = search->image;
	size_t next = starts_up_to(search, start), known = search->nr_targets;
	u64 end = next < search->nr_starts ? search->starts[next] : start, pages[32] = {};

	end = min_u64(end, start + MAX_RESOLVER);
	for (u64 at = start; at + INSN_SIZE <= end; at += INSN_SIZE) {
		u32 insn = load32(image->bytes + at), low = insn >> 10 & 0xfff;
		s64 distance = signed_field((insn >> 3 & ~3U) | (insn >> 29 & 3), 21);
		u64 address = link_address(image, at), page = pages[insn >> 5 & 31];

		if ((insn & 0x9f000000) == 0x90000000)		/* ADRP */
			pages[insn & 31] = (address & ~0xfffULL) + distance * 0x1000;
		else if ((insn & 0x9f000000) == 0x10000000)	/* ADR */
			add_if_function(search, address + distance);
		else if ((insn & 0xffc00000) == 0x91000000)	/* ADD */
			add_if_function(search, page + low);
		else if ((insn & 0xffc00000) == 0xf9400000)	/* LDR */
			add_if_function(search, slot_value(image->elf, page + 8ULL * low));
	}
	follow &= search->nr_targets == known;
	for (u64 at = start; follow && at + INSN_SIZE <= end; at += INSN_SIZE) {
		u32 insn = load32(image->bytes + at);
		u64 target = at + signed_field(insn, 26) * INSN_SIZE;

		if ((insn & 0x7c000000) == 0x14000000 && target < image->size)	/* B, BL */
			scan(search, target, false);
	}
}

static void find_starts(struct search *search)
{
	const struct symbols *symbols = &search->image->symbols;

	search->starts = unwind_starts(search->image, &search->nr_starts);
	for (size_t i = 0; i < symbols->nr; i++)
		*APPEND(search->starts, search->nr_starts) = symbols->list[i].start;
	*APPEND(search->starts, search->nr_starts) = search->image->size;
	sort(search->starts, search->nr_starts, sizeof(*search->starts), by_u64);
}

/* Before symbols_finish(). */
void ifuncs_resolve(struct image *image)
{
	struct symbols *symbols = &image->symbols;
	struct search search = { .image = image };

	for (size_t i = 0, nr = symbols->nr; i < nr; i++) {
		struct symbol ifunc = symbols->list[i];

		if (!ifunc.is_ifunc)
			continue;
		if (!search.starts)
			find_starts(&search);
		search.nr_targets = 0;
		scan(&search, ifunc.start, true);
		for (size_t j = 0; j < search.nr_targets; j++) {
			const u64 *start = &search.starts[search.targets[j]];
			struct symbol *version = symbols_add(symbols, ifunc.name,
							     link_address(image, *start),
							     start[1] - *start, true);

			if (!version)
				continue;
			version->rank = ifunc.rank - RANK_BELOW_OWN;
			version->version = ifunc.version ? format("%s", ifunc.version) : NULL;
		}
		symbols->list[i].name = format("%s.resolver", ifunc.name);
		free(ifunc.name);
	}
	free(search.targets);
	free(search.starts);
}
