// SPDX-License-Identifier: GPL-2.0-only
#include <libiberty/demangle.h>
#include <stdlib.h>

#undef ARRAY_SIZE	/* libiberty has its own */
#include "program/functions.h"
#include "program/unwind.h"

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;	/* covers the tables */
static struct table stand_ins_by_image, by_identity, by_symbol;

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

static void make_stand_ins(struct symbols *made, const struct image *image)
{
	const struct symbols *named = &image->symbols;
	size_t nr;
	u64 *cuts = unwind_starts(image, &nr);

	*APPEND(cuts, nr) = 0;
	*APPEND(cuts, nr) = image->size;
	for (size_t i = 0; i < named->nr_segments; i++)
		*APPEND(cuts, nr) = named->segments[i].offset;
	for (size_t i = 0; i < named->nr; i++)
		*APPEND(cuts, nr) = named->list[i].end;
	sort(cuts, nr, sizeof(*cuts), by_u64);

	for (size_t i = 0; i + 1 < nr; i++) {
		u64 start = cuts[i], end;

		if (start == cuts[i + 1] || symbols_find(named, start, &end))
			continue;
		*APPEND(made->list, made->nr) = (struct symbol){
			.start = start,
			.end = min_u64(end, cuts[i + 1]),
			.name = format("%s+%#llx", basename(image->name),
				       link_address(image, start)),
			.stands_in = true,
		};
	}
	free(cuts);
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

/* The same without the return type, which the name of a template has. */
char *demangle_without_type(const char *name)
{
	return demangle_with(name, DMGL_PARAMS | DMGL_ANSI | DMGL_RET_DROP);
}

/* The same without the parameters either. */
char *demangle_bare(const char *name)
{
	return demangle_with(name, 0);
}

/* Two recordings may each have another build of a file under one path. */
static u64 build_of(const struct image *image, const struct symbol *symbol)
{
	struct build_id id = build_id_of(image ? image->elf : NULL);

	if (id.len)
		return hash_bytes(id.bytes, id.len);
	if (!image || !symbol || *image->path != '/' || symbol->start >= image->size)
		return 0;
	return hash_bytes(image->bytes + symbol->start,
			  min_u64(symbol->end, image->size) - symbol->start);
}

static const struct function *identify(const struct image *image, const struct symbol *symbol)
{
	const char *name = symbol ? symbol->name : "[unknown]";
	const char *object = image ? image->name : "[unknown]";
	struct function *function;

	if (symbol && symbol->module)
		object = symbol->module;
	function = table_obtain(&by_identity, hash_text(name) + (symbol ? symbol->start : 0),
				hash_text(object) + build_of(image, symbol), sizeof(*function));
	if (!function->number)
		*function = (struct function){
			.number = by_identity.used,
			.name = demangle(name),
			.bare = demangle_bare(name),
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
