// SPDX-License-Identifier: GPL-2.0-only
/*
 * The file is not yet what runs. The kernel lays out its sections of code, fills in
 * the targets of branches, and patches static keys and alternatives. The first is done
 * here too, and the second within the module. A branch whose target the file does not
 * tell is made to lead nowhere, so that the trace has a gap there.
 */
#include <stdlib.h>

#include "program/code.h"
#include "program/module.h"

#define NOT_PLACED	(~0ULL)
#define MAX_SIZE	BIT(27)		/* the reach of a branch */
#define NOWHERE		(-INSN_SIZE)	/* an offset in the guard page in front of the module */
#define INSN_B		0x14000000
#define INSN_NOP	0xd503201f
#define DISTANCE_MASK	0x03ffffff

/* The kernel's arch/arm64/kernel/module-plts.c gives these sections their real sizes. */
#define VENEER_SIZE	12
#define PLT_ALIGNMENT	64

/* Entries of __jump_table and .altinstructions. Both begin with the place that is patched. */
#define JUMP_ENTRY		16
#define ALTERNATIVE_ENTRY	12

struct module {
	Elf *elf;
	Elf_Data *symbols;
	size_t strings;		/* the section with the symbols' names */
	u64 *starts;		/* by section */
	size_t nr_sections;
	u8 *bytes;
	u64 size;
};

/* A module goes by its file's name up to the dot, with underscores. To be freed. */
char *module_name(const char *path)
{
	const char *name = basename(path);
	char *module = format("[%.*s]", (int)strcspn(name, "."), name);

	for (char *dash = module; (dash = strchr(dash, '-'));)
		*dash = '_';
	make_printable(module);
	return module;
}

static const char *read_section(const struct module *module, size_t index, GElf_Shdr *header)
{
	size_t names;

	if (elf_getshdrstrndx(module->elf, &names) ||
	    !gelf_getshdr(elf_getscn(module->elf, index), header))
		*header = (GElf_Shdr){};
	return header->sh_name ? elf_strptr(module->elf, names, header->sh_name) ?: "" : "";
}

static Elf_Data *data_of(const struct module *module, size_t index)
{
	return elf_getdata(elf_getscn(module->elf, index), NULL);
}

/* Code for the module's start lies elsewhere, and is soon freed. */
static bool is_lasting_code(const struct module *module, size_t index)
{
	GElf_Shdr header;
	const char *name = read_section(module, index, &header);

	return (header.sh_flags & SHF_EXECINSTR) && strncmp(name, ".init", 5) != 0;
}

static bool is_branch(const GElf_Rela *rela)
{
	return GELF_R_TYPE(rela->r_info) == R_AARCH64_CALL26 ||
	       GELF_R_TYPE(rela->r_info) == R_AARCH64_JUMP26;
}

/* The kernel reserves one for each kind of branch that leaves its section, and one more. */
static u64 count_veneers(const struct module *module)
{
	struct table seen = {};
	GElf_Shdr header;
	GElf_Rela rela;
	GElf_Sym sym;
	u64 nr = 1;

	for (size_t i = 0; i < module->nr_sections; i++) {
		read_section(module, i, &header);
		if (header.sh_type != SHT_RELA || !is_lasting_code(module, header.sh_info))
			continue;
		for (int j = 0; gelf_getrela(data_of(module, i), j, &rela); j++) {
			if (!is_branch(&rela) ||
			    !gelf_getsym(module->symbols, (int)GELF_R_SYM(rela.r_info), &sym) ||
			    sym.st_shndx == header.sh_info)
				continue;
			if (rela.r_addend)
				nr++;
			else
				table_obtain(&seen, rela.r_info, i, 1);
		}
	}
	nr += seen.used;
	table_free(&seen);
	return nr;
}

static void lay_out(struct module *module)
{
	for (size_t i = 0; i < module->nr_sections; i++) {
		GElf_Shdr header;
		const char *name = read_section(module, i, &header);
		u64 size = header.sh_size, alignment = header.sh_addralign ?: 1;

		module->starts[i] = NOT_PLACED;
		if (!strcmp(name, ".plt")) {
			size = VENEER_SIZE * count_veneers(module);
			alignment = PLT_ALIGNMENT;
		} else if (!strcmp(name, ".text.ftrace_trampoline")) {
			size = VENEER_SIZE;
			alignment = INSN_SIZE;
		}
		if (!is_lasting_code(module, i) || (size | alignment | module->size) >= MAX_SIZE)
			continue;
		module->starts[i] = (module->size + alignment - 1) / alignment * alignment;
		module->size = module->starts[i] + size;
	}
	module->bytes = zalloc(module->size);
	for (size_t i = 0; i < module->nr_sections; i++) {
		const Elf_Data *data = data_of(module, i);

		if (module->starts[i] != NOT_PLACED && data && data->d_buf)
			memcpy(module->bytes + module->starts[i], data->d_buf,
			       min_u64(data->d_size, module->size - module->starts[i]));
	}
}

static u64 place_of(const struct module *module, size_t section, u64 offset)
{
	return section < module->nr_sections && module->starts[section] != NOT_PLACED ?
	       module->starts[section] + offset : NOWHERE;
}

static u64 target_of(const struct module *module, const GElf_Rela *rela)
{
	GElf_Sym sym = {};

	gelf_getsym(module->symbols, (int)GELF_R_SYM(rela->r_info), &sym);
	return place_of(module, sym.st_shndx, sym.st_value + rela->r_addend);
}

static u32 insn_at(const struct module *module, u64 at)
{
	return at < module->size && module->size - at >= INSN_SIZE ? load32(module->bytes + at) : 0;
}

static void put_branch(struct module *module, u64 at, u32 insn, u64 target)
{
	insn = (insn & ~DISTANCE_MASK) | ((target - at) / INSN_SIZE & DISTANCE_MASK);
	if (insn_at(module, at))
		memcpy(module->bytes + at, &insn, sizeof(insn));
}

static void relocate(struct module *module, size_t index, size_t section)
{
	GElf_Rela rela;

	for (int i = 0; gelf_getrela(data_of(module, index), i, &rela); i++) {
		u64 at = place_of(module, section, rela.r_offset);

		if (is_branch(&rela))
			put_branch(module, at, insn_at(module, at), target_of(module, &rela));
	}
}

/* A jump that is patched may have become a NOP, and the reverse. */
static void block_patches(struct module *module, const char *relocations, u64 entry_size)
{
	GElf_Shdr header;
	Elf_Data *data = section_named(module->elf, relocations, &header);
	GElf_Rela rela;

	for (int i = 0; gelf_getrela(data, i, &rela); i++) {
		u64 at = target_of(module, &rela);
		u32 insn = insn_at(module, at);

		if (!(rela.r_offset % entry_size) &&
		    (insn == INSN_NOP || code_kind(insn) == BRANCH_JUMP))
			put_branch(module, at, INSN_B, NOWHERE);
	}
}

static void add_symbols(const struct module *module, struct image *image)
{
	GElf_Sym sym;

	for (int i = 0; gelf_getsym(module->symbols, i, &sym); i++) {
		const char *name = elf_strptr(module->elf, module->strings, sym.st_name);
		struct symbol *symbol;

		if (!name || GELF_ST_TYPE(sym.st_info) != STT_FUNC)
			continue;
		sym.st_value = place_of(module, sym.st_shndx, sym.st_value);
		symbol = symbols_add(&image->symbols, name, sym.st_value, sym.st_size, true);
		if (symbol)
			symbol->module = module_name(image->path);
	}
}

/* Give @image, whose file is a module, bytes that start where /proc/modules says it does. */
void module_load(struct image *image)
{
	struct module module = { .elf = image->elf };
	GElf_Shdr header = {};

	module.symbols = section_named(module.elf, ".symtab", &header);
	module.strings = header.sh_link;
	elf_getshdrnum(module.elf, &module.nr_sections);
	module.starts = zalloc(module.nr_sections * sizeof(*module.starts));
	lay_out(&module);
	for (size_t i = 0; i < module.nr_sections; i++) {
		read_section(&module, i, &header);
		if (header.sh_type == SHT_RELA)
			relocate(&module, i, header.sh_info);
	}
	block_patches(&module, ".rela__jump_table", JUMP_ENTRY);
	block_patches(&module, ".rela.altinstructions", ALTERNATIVE_ENTRY);

	image->is_module = true;
	image->bytes = module.bytes;
	image->size = module.size;
	image->symbols.nr_segments = 0;
	*APPEND(image->symbols.segments, image->symbols.nr_segments) =
		(struct segment){ .size = module.size };
	add_symbols(&module, image);
	free(module.starts);
}
