// SPDX-License-Identifier: GPL-2.0-only
/*
 * kcore has the code that ran, but no lines. Those are in vmlinux and the modules' own
 * files, which are found by the build IDs in the recording. Nothing tells where a module's
 * sections were put, so an address goes by its function's name and its distance from that.
 */
#include <elfutils/libdwfl.h>
#include <stdio.h>
#include <stdlib.h>

#include "program/functions.h"
#include "program/kernel-source.h"
#include "program/module.h"
#include "program/search.h"

#define KERNEL_NAME	"[kernel.kallsyms]"

/* The kernel's functions all move by as much as this one, whose name is unique. */
#define ANCHOR		"schedule"

struct namesakes {
	u64 address, size;
	unsigned int count;
};

/* The kernel itself, or one module. */
struct part {
	struct image image;	/* for its DWARF alone; its offsets are link addresses */
	struct table functions;	/* by the hash of the name */
	bool tried;
	Elf *file;
	Dwfl *dwfl;		/* has applied a module's relocations, to @copy of its file */
	char *copy;
	u64 bias;		/* for the kernel, from where it ran to its link addresses */
};

static struct table parts;

static void add_function(struct part *part, const char *name, const GElf_Sym *sym, u64 address)
{
	struct namesakes *function;

	if (!name || GELF_ST_TYPE(sym->st_info) != STT_FUNC || sym->st_shndx == SHN_UNDEF)
		return;
	function = table_obtain(&part->functions, hash_text(name), 0, sizeof(*function));
	*function = (struct namesakes){ address, sym->st_size, function->count + 1 };
}

static int find_nothing(Dwfl_Module *module, void **data, const char *name, Dwarf_Addr base,
			const char *file, const char *link, GElf_Word crc, char **found)
{
	return -1;
}

static void load_module(struct part *part)
{
	static const Dwfl_Callbacks callbacks = {
		.find_debuginfo = find_nothing,
		.section_address = dwfl_offline_section_address,
	};
	size_t size = 0;
	const char *bytes = elf_rawfile(part->file, &size);
	Dwfl_Module *module;
	Dwarf_Addr bias;
	Dwarf *dwarf;

	part->copy = memcpy(checked(malloc(size)), bytes, size);
	part->dwfl = checked(dwfl_begin(&callbacks));
	module = dwfl_report_offline_memory(part->dwfl, "module", "module", part->copy, size);
	dwfl_report_end(part->dwfl, NULL, NULL);
	dwarf = module ? dwfl_module_getdwarf(module, &bias) : NULL;
	if (!dwarf)
		return;
	part->image.elf = dwarf_getelf(dwarf);
	for (int i = 1; i < dwfl_module_getsymtab(module); i++) {
		GElf_Addr address = 0;
		GElf_Sym sym;
		const char *name = dwfl_module_getsym_info(module, i, &sym, &address, NULL, NULL,
							   NULL);

		add_function(part, name, &sym, address - bias);
	}
}

static const struct symbol *anchor_of(const struct symbols *symbols)
{
	for (size_t i = 0; i < symbols->nr; i++)
		if (!symbols->list[i].module && !strcmp(symbols->list[i].name, ANCHOR))
			return &symbols->list[i];
	return NULL;
}

static void load_kernel(struct part *part, const struct image *kcore)
{
	const struct symbol *ran = anchor_of(&kcore->symbols), *linked;

	symbols_add_elf(&part->image.symbols, part->file, SHT_SYMTAB);
	symbols_finish(&part->image.symbols);
	linked = anchor_of(&part->image.symbols);
	if (!ran || !linked)
		return;
	part->bias = linked->start - link_address(kcore, ran->start);
	part->image.elf = part->file;
}

/* What the recording says of @module, which is NULL for the kernel itself. */
static const struct image *recorded(const struct images *images, const char *module)
{
	const struct image *image;
	size_t cursor = 0;

	while ((image = table_next(&images->table, &cursor))) {
		char *name = strstr(image->path, ".ko") ? module_name(image->path) : NULL;
		bool found = image->id.len && !strcmp(name ?: image->path, module ?: KERNEL_NAME);

		free(name);
		if (found)
			return image;
	}
	return NULL;
}

/* Where "make modules_install" leaves @module, or a link to the kernel's tree. To be freed. */
static char *installed(const struct images *images, const char *module)
{
	char *directory = format("%s/lib/modules/%s", images->symfs, images->release ?: "");
	char *path = format("%s/modules.dep", directory), *line = NULL;
	FILE *list = module ? fopen(path, "re") : NULL;
	bool found = false;
	size_t room = 0;

	while (list && !found && getline(&line, &room, list) > 0) {
		char *name;

		line[strcspn(line, ":")] = '\0';
		name = module_name(line);
		found = !strcmp(name, module);
		free(name);
	}
	if (list)
		fclose(list);
	free(path);
	path = format("%s/%s", directory, found ? line : "build/vmlinux");
	free(directory);
	free(line);
	return path;
}

static void load(struct part *part, const struct image *kcore, const char *module)
{
	struct images *images = (struct images *)kcore->images;
	struct symbols *symbols = &part->image.symbols;
	const struct image *named;

	part->tried = true;
	pthread_mutex_lock(&images->lock);
	named = recorded(images, module);
	part->file = named ? search_kernel_dwarf(images, named, installed(images, module)) : NULL;
	pthread_mutex_unlock(&images->lock);
	if (!part->file)
		return;
	*APPEND(symbols->segments, symbols->nr_segments) = (struct segment){ .size = ~0ULL };
	if (module)
		load_module(part);
	else
		load_kernel(part, kcore);
}

/* The image that has the source of kcore's @offset at *@address, or NULL. */
const struct image *kernel_source_at(const struct image *kcore, u64 offset, u64 *address)
{
	u64 end;
	const struct symbol *symbol = symbols_find(&kcore->symbols, offset, &end);
	const struct namesakes *function;
	struct part *part;

	if (!symbol)
		return NULL;
	part = table_obtain(&parts, (unsigned long)kcore,
			    symbol->module ? hash_text(symbol->module) : 0, sizeof(*part));
	if (!part->tried)
		load(part, kcore, symbol->module);
	*address = link_address(kcore, offset) + part->bias;
	if (!symbol->module)
		return part->image.elf ? &part->image : NULL;

	function = table_find(&part->functions, hash_text(symbol->name), 0);
	if (!function || function->count > 1 || offset - symbol->start >= function->size)
		return NULL;
	*address = function->address + offset - symbol->start;
	return &part->image;
}

/* After sources_forget(). */
void kernel_sources_forget(void)
{
	struct part *part;
	size_t cursor = 0;

	while ((part = table_next(&parts, &cursor))) {
		symbols_free(&part->image.symbols);
		table_free(&part->functions);
		dwfl_end(part->dwfl);
		elf_end(part->file);
		free(part->copy);
	}
	table_free(&parts);
}
