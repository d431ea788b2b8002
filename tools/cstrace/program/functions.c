// SPDX-License-Identifier: GPL-2.0-only
#include <elfutils/libdw.h>
#include <libiberty/demangle.h>
#include <stdlib.h>

#undef ARRAY_SIZE	/* libiberty has its own */
#include "program/functions.h"

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;	/* covers the tables */
static struct table stand_ins_by_image, by_identity, by_symbol;

struct cuts {
	u64 *offsets;
	size_t nr;
};

/* The address that the code at @offset was linked for. */
u64 link_address(const struct image *image, u64 offset)
{
	for (size_t i = 0; i < image->symbols.nr_segments; i++) {
		const struct segment *segment = &image->symbols.segments[i];

		if (offset - segment->offset < segment->size)
			return segment->address + offset - segment->offset;
	}
	return offset;
}

static void add_cut(struct cuts *cuts, u64 offset)
{
	cuts->offsets = grow(cuts->offsets, cuts->nr, sizeof(offset));
	cuts->offsets[cuts->nr++] = offset;
}

/* On arm64 an entry of .eh_frame begins with 32 bits of distance to its function. */
static void cut_at_unwind_entries(struct cuts *cuts, const struct image *image)
{
	GElf_Shdr header;
	Elf_Data *data = section_named(image->elf, ".eh_frame", &header);
	Dwarf_CFI_Entry entry;
	Dwarf_Off at = 0;

	while (data && data->d_buf && !dwarf_next_cfi(image->bytes, data, true, at, &at, &entry)) {
		u64 address, offset;

		if (dwarf_cfi_cie_p(&entry) || entry.fde.end - entry.fde.start < 4)
			continue;
		address = header.sh_addr + (entry.fde.start - (const u8 *)data->d_buf);
		address += (s32)load32(entry.fde.start);
		if (symbols_offset(&image->symbols, address, &offset))
			add_cut(cuts, offset);
	}
}

static int by_value(const void *left, const void *right)
{
	return compare(load64(left), load64(right));
}

static void make_stand_ins(struct symbols *made, const struct image *image)
{
	const struct symbols *named = &image->symbols;
	struct cuts cuts = {};

	add_cut(&cuts, 0);
	add_cut(&cuts, image->size);
	for (size_t i = 0; i < named->nr_segments; i++)
		add_cut(&cuts, named->segments[i].offset);
	for (size_t i = 0; i < named->nr; i++)
		add_cut(&cuts, named->list[i].end);
	if (image->elf)
		cut_at_unwind_entries(&cuts, image);
	sort(cuts.offsets, cuts.nr, sizeof(*cuts.offsets), by_value);

	for (size_t i = 0; i + 1 < cuts.nr; i++) {
		u64 start = cuts.offsets[i], end;

		if (start == cuts.offsets[i + 1] || symbols_find(named, start, &end))
			continue;
		made->list = grow(made->list, made->nr, sizeof(*made->list));
		made->list[made->nr++] = (struct symbol){
			.start = start,
			.end = min_u64(end, cuts.offsets[i + 1]),
			.name = format("%s+%#llx", basename(image->name),
				       link_address(image, start)),
			.stands_in = true,
		};
	}
	free(cuts.offsets);
}

/* They cover every byte of @image that its symbols do not. */
const struct symbols *stand_ins(const struct image *image)
{
	struct symbols *made;
	size_t known;

	pthread_mutex_lock(&lock);
	known = stand_ins_by_image.used;
	made = table_obtain(&stand_ins_by_image, (unsigned long)image, 0, sizeof(*made));
	if (stand_ins_by_image.used != known)
		make_stand_ins(made, image);
	pthread_mutex_unlock(&lock);
	return made;
}

/* NULL only beyond the image's end. */
const struct symbol *symbol_or_stand_in(const struct image *image, u64 offset)
{
	u64 end;

	return symbols_find(&image->symbols, offset, &end) ?:
	       symbols_find(stand_ins(image), offset, &end);
}

static char *demangle_with(const char *name, int options)
{
	size_t len = strcspn(name, "@");
	char *stem = format("%.*s", (int)len, name);
	char *plain = cplus_demangle(stem, DMGL_AUTO | options);
	char *whole = format("%s%s", plain ?: stem, name + len);

	make_printable(whole);
	free(plain);
	free(stem);
	return whole;
}

/* A C++ or Rust name as in the source, or else a copy. It is the caller's to free. */
char *demangle(const char *name)
{
	return demangle_with(name, DMGL_PARAMS | DMGL_ANSI);
}

static u64 hash_text(const char *text)
{
	u64 hash = 0;

	for (; *text; text++)
		hash = (hash ^ (u8)*text) * 0x100000001b3ULL;
	return hash;
}

static const struct function *identify(const struct image *image, const struct symbol *symbol)
{
	const char *name = symbol ? symbol->name : "[unknown]";
	const char *object = image ? image->name : "[unknown]";
	struct function *function;

	if (symbol && symbol->module)
		object = symbol->module;
	function = table_obtain(&by_identity, hash_text(name) + (symbol ? symbol->start : 0),
				hash_text(object), sizeof(*function));
	if (!function->number)
		*function = (struct function){
			.number = by_identity.used,
			.name = demangle(name),
			.bare = demangle_with(name, 0),
			.object = object,
			.image = image,
			.symbol = symbol,
		};
	return function;
}

const struct function *function_of(const struct image *image, const struct symbol *symbol)
{
	const struct function **known;

	pthread_mutex_lock(&lock);
	known = (const struct function **)table_obtain(&by_symbol, (unsigned long)symbol,
						       (unsigned long)image, sizeof(void *));
	if (!*known)
		*known = identify(image, symbol);
	pthread_mutex_unlock(&lock);
	return *known;
}

/* @name may be mangled, or demangled with or without parameters. */
bool function_is_called(const struct function *function, const char *name)
{
	return !strcmp(function->name, name) || !strcmp(function->bare, name) ||
	       (function->symbol && !strcmp(function->symbol->name, name));
}

u32 functions_count(void)
{
	return by_identity.used;
}

void functions_forget(void)
{
	struct function *function;
	struct symbols *made;
	size_t cursor = 0;

	while ((function = table_next(&by_identity, &cursor))) {
		free(function->name);
		free(function->bare);
	}
	for (cursor = 0; (made = table_next(&stand_ins_by_image, &cursor));)
		symbols_free(made);
	table_free(&stand_ins_by_image);
	table_free(&by_identity);
	table_free(&by_symbol);
}
