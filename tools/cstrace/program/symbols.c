// SPDX-License-Identifier: GPL-2.0-only
#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>

#include "program/symbols.h"

#define PLT_HEADER	32
#define VERSION_HIDDEN	0x8000	/* not the default version, which a new program would get */

/* The versions of a dynamic symbol table. */
struct versions {
	Elf_Data *of_symbols;
	const char *names[256];	/* by number */
};

static const struct segment *segment_at(const struct symbols *symbols, u64 address)
{
	for (size_t i = 0; i < symbols->nr_segments; i++)
		if (address - symbols->segments[i].address < symbols->segments[i].size)
			return &symbols->segments[i];
	return NULL;
}

bool symbols_offset(const struct symbols *symbols, u64 address, u64 *offset)
{
	const struct segment *segment = segment_at(symbols, address);

	if (segment)
		*offset = address - segment->address + segment->offset;
	return segment;
}

/* A symbol that is not @sized reaches to the next one, but no further than @size. */
struct symbol *symbols_add(struct symbols *symbols, const char *name, u64 address, u64 size,
			   bool sized)
{
	const struct segment *segment = segment_at(symbols, address);
	struct symbol *symbol;
	u64 into;

	if (!segment || !size)
		return NULL;
	into = address - segment->address;
	symbols->list = grow(symbols->list, symbols->nr, sizeof(*symbol));
	symbol = &symbols->list[symbols->nr++];
	*symbol = (struct symbol){
		.start = segment->offset + into,
		.end = segment->offset + into + min_u64(size, segment->size - into),
		.name = checked(strdup(name)),
		.rank = (sized ? 1000 : 0) - 10 * (int)min_u64(strspn(name, "_"), 9),
		.sized = sized,
	};
	make_printable(symbol->name);
	return symbol;
}

/* A version that is not the default is a last choice for the name of its code. */
static void set_version(struct symbol *symbol, const char *version, bool is_default)
{
	symbol->version = checked(strdup(version));
	symbol->rank -= is_default ? 0 : 50;
}

/* A static table has the version in the name: "name@VERSION" or "name@@DEFAULT". */
static void split_version(struct symbol *symbol)
{
	char *at = strchr(symbol->name, '@');

	if (!at || at == symbol->name)
		return;
	*at++ = '\0';
	set_version(symbol, at + (*at == '@'), *at == '@');
}

static struct symbol *add_elf_symbol(struct symbols *symbols, Elf *elf, const GElf_Sym *sym,
				     const char *name)
{
	int type = GELF_ST_TYPE(sym->st_info), bind = GELF_ST_BIND(sym->st_info);
	struct symbol *symbol;
	GElf_Shdr section;
	u64 size;

	/* $x and $d only tell code from data. */
	if (!name || !*name || *name == '$' ||
	    (type != STT_FUNC && type != STT_GNU_IFUNC && type != STT_NOTYPE) ||
	    !gelf_getshdr(elf_getscn(elf, sym->st_shndx), &section) ||
	    !(section.sh_flags & SHF_EXECINSTR))
		return NULL;
	size = sym->st_size ? sym->st_size : section.sh_addr + section.sh_size - sym->st_value;
	symbol = symbols_add(symbols, name, sym->st_value, size, sym->st_size);
	if (!symbol)
		return NULL;
	symbol->rank += (bind != STB_LOCAL ? 100 : 0) + (bind == STB_GLOBAL);
	/* glibc calls its own functions by such aliases. */
	symbol->rank -= strncmp(name, "__GI_", 5) ? 0 : 25;
	symbol->is_ifunc = type == STT_GNU_IFUNC;
	split_version(symbol);
	return symbol;
}

static void read_versions(struct versions *versions, Elf *elf)
{
	GElf_Shdr header;
	Elf_Data *definitions = section_named(elf, ".gnu.version_d", &header);
	GElf_Verdaux first;
	GElf_Verdef each;

	for (u32 at = 0; gelf_getverdef(definitions, (int)at, &each); at += each.vd_next) {
		if (each.vd_ndx < ARRAY_SIZE(versions->names) && !(each.vd_flags & VER_FLG_BASE) &&
		    gelf_getverdaux(definitions, (int)(at + each.vd_aux), &first))
			versions->names[each.vd_ndx] = elf_strptr(elf, header.sh_link,
								  first.vda_name);
		if (at + each.vd_next <= at)
			break;
	}
	versions->of_symbols = section_named(elf, ".gnu.version", &header);
}

static void look_up_version(struct symbol *symbol, const struct versions *versions, int index)
{
	GElf_Versym version;
	size_t number;

	if (symbol->version || !gelf_getversym(versions->of_symbols, index, &version))
		return;
	number = version & ~VERSION_HIDDEN;
	if (number < ARRAY_SIZE(versions->names) && versions->names[number])
		set_version(symbol, versions->names[number], !(version & VERSION_HIDDEN));
}

/* Add the table of @section_type, and say whether @elf has one. */
bool symbols_add_elf(struct symbols *symbols, Elf *elf, u32 section_type)
{
	struct versions versions = {};
	Elf_Scn *scn = NULL;

	while ((scn = elf_nextscn(elf, scn))) {
		GElf_Shdr header;
		Elf_Data *data;
		GElf_Sym sym;

		if (!gelf_getshdr(scn, &header) || header.sh_type != section_type)
			continue;
		if (section_type == SHT_DYNSYM)
			read_versions(&versions, elf);
		data = elf_getdata(scn, NULL);
		for (int i = 0; data && gelf_getsym(data, i, &sym); i++) {
			const char *name = elf_strptr(elf, header.sh_link, sym.st_name);
			struct symbol *symbol = add_elf_symbol(symbols, elf, &sym, name);

			if (symbol)
				look_up_version(symbol, &versions, i);
		}
		return true;
	}
	return false;
}

Elf_Data *section_named(Elf *elf, const char *wanted, GElf_Shdr *header)
{
	Elf_Scn *scn = NULL;
	size_t names;

	if (elf_getshdrstrndx(elf, &names))
		return NULL;
	while ((scn = elf_nextscn(elf, scn))) {
		const char *name = NULL;

		if (gelf_getshdr(scn, header))
			name = elf_strptr(elf, names, header->sh_name);
		if (name && !strcmp(name, wanted))
			return elf_getdata(scn, NULL);
	}
	return NULL;
}

/* NULL if it has none. */
const char *soname_of(Elf *elf)
{
	GElf_Shdr header;
	Elf_Data *data = section_named(elf, ".dynamic", &header);
	GElf_Dyn entry;

	for (int i = 0; gelf_getdyn(data, i, &entry) && entry.d_tag != DT_NULL; i++)
		if (entry.d_tag == DT_SONAME)
			return elf_strptr(elf, header.sh_link, entry.d_un.d_val);
	return NULL;
}

/* Name the stubs of the procedure linkage table, which lie in their relocations' order. */
void symbols_add_plt(struct symbols *symbols, Elf *elf)
{
	GElf_Shdr plt, relocations, names;
	Elf_Data *relas = section_named(elf, ".rela.plt", &relocations);
	Elf_Data *syms = section_named(elf, ".dynsym", &names);
	u64 stubs = 0, size, address;
	GElf_Rela rela;

	if (!section_named(elf, ".plt", &plt))
		return;
	symbols_add(symbols, "[plt]", plt.sh_addr, plt.sh_size, false);
	if (!relas || !syms || plt.sh_size < PLT_HEADER)
		return;
	for (int i = 0; gelf_getrela(relas, i, &rela); i++)
		stubs += GELF_R_TYPE(rela.r_info) != R_AARCH64_TLSDESC;
	/* Branch protection lengthens a stub from four instructions to six. */
	size = plt.sh_size - PLT_HEADER >= 24 * stubs ? 24 : 16;
	address = plt.sh_addr + PLT_HEADER;
	for (int i = 0; gelf_getrela(relas, i, &rela); i++) {
		const char *target = NULL;
		GElf_Sym sym;
		char *name;

		if (GELF_R_TYPE(rela.r_info) == R_AARCH64_TLSDESC)
			continue;
		if (gelf_getsym(syms, (int)GELF_R_SYM(rela.r_info), &sym))
			target = elf_strptr(elf, names.sh_link, sym.st_name);
		name = format("%s@plt", target && *target ? target : "ifunc");
		symbols_add(symbols, name, address, size, true);
		free(name);
		address += size;
	}
}

void symbols_add_kallsyms(struct symbols *symbols, const char *path)
{
	FILE *file = fopen(path, "re");
	char *line = NULL;
	size_t room = 0;

	if (!file)
		return;
	while (getline(&line, &room, file) > 0) {
		char *rest;
		u64 address = strtoull(line, &rest, 16);
		const char *type = strtok_r(rest, " ", &rest);
		const char *name = strtok_r(NULL, " \t\n", &rest);
		const char *module = strtok_r(NULL, " \t\n", &rest);
		struct symbol *symbol;

		if (!type || !name || !strchr("tTwW", *type) || *name == '$')
			continue;
		symbol = symbols_add(symbols, name, address, ~0ULL, false);
		if (!symbol)
			continue;
		symbol->rank += *type == 'T';
		/* module_init() and module_exit() add these to a function's own name. */
		if (!strcmp(name, "init_module") || !strcmp(name, "cleanup_module"))
			symbol->rank -= 2;
		if (module) {
			symbol->module = format("%s", module);
			make_printable(symbol->module);
		}
	}
	free(line);
	fclose(file);
}

static int by_start_then_rank(const void *left, const void *right)
{
	const struct symbol *a = left, *b = right;

	if (a->start != b->start)
		return compare(a->start, b->start);
	return a->rank != b->rank ? b->rank - a->rank : strcmp(a->name, b->name);
}

static void free_symbol(struct symbol *symbol)
{
	free(symbol->name);
	free(symbol->version);
	free(symbol->module);
}

/* Leave one symbol for each address. Its aliases are kept apart, and labels within it go. */
void symbols_finish(struct symbols *symbols)
{
	size_t kept = 0;

	sort(symbols->list, symbols->nr, sizeof(*symbols->list), by_start_then_rank);
	for (size_t i = 0; i < symbols->nr; i++) {
		struct symbol *last = kept ? &symbols->list[kept - 1] : NULL;
		struct symbol *symbol = &symbols->list[i];

		if (last && symbol->start < last->end) {
			if (symbol->start == last->start) {
				symbols->aliases = grow(symbols->aliases, symbols->nr_aliases,
							sizeof(*symbol));
				symbols->aliases[symbols->nr_aliases++] = *symbol;
				continue;
			}
			if (last->sized && !symbol->sized) {
				free_symbol(symbol);
				continue;
			}
			last->end = symbol->start;
		}
		symbols->list[kept++] = *symbol;
	}
	symbols->nr = kept;
}

/* The symbol at @offset or NULL. The answer stays the same up to *@end. */
const struct symbol *symbols_find(const struct symbols *symbols, u64 offset, u64 *end)
{
	size_t low = count_keys_up_to(symbols->list, symbols->nr, sizeof(*symbols->list), offset);

	if (low && offset < symbols->list[low - 1].end) {
		*end = symbols->list[low - 1].end;
		return &symbols->list[low - 1];
	}
	*end = low < symbols->nr ? symbols->list[low].start : ~0ULL;
	return NULL;
}

/* The *@nr other names of @symbol. */
const struct symbol *symbols_aliases(const struct symbols *symbols, const struct symbol *symbol,
				     size_t *nr)
{
	size_t end = count_keys_up_to(symbols->aliases, symbols->nr_aliases, sizeof(*symbol),
				      symbol->start);

	for (*nr = 0; *nr < end && symbols->aliases[end - *nr - 1].start == symbol->start;)
		++*nr;
	return *nr ? &symbols->aliases[end - *nr] : NULL;
}

void symbols_free(struct symbols *symbols)
{
	for (size_t i = 0; i < symbols->nr_aliases; i++)
		free_symbol(&symbols->aliases[i]);
	free(symbols->aliases);
	for (size_t i = 0; i < symbols->nr; i++)
		free_symbol(&symbols->list[i]);
	free(symbols->list);
	free(symbols->segments);
}
