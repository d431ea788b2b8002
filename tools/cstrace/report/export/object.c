// SPDX-License-Identifier: GPL-2.0-only
#include <stdlib.h>
#include <sys/stat.h>

#include "report/export/object.h"

#define KERNEL_NAME	"[kernel.kallsyms]"

/* --object is a file, or else a name to look for. On failure the cause has been printed. */
int object_open(struct object *object, struct images *named, const struct options *options)
{
	const char *path = options->selection.object;
	struct stat st;

	*object = (struct object){ .path = path, .options = options };
	if (stat(path, &st) || S_ISDIR(st.st_mode))
		return 0;
	/* A path of the recording may be that of a program of this machine too. */
	if (*path == '/' && *named->symfs) {
		const struct build_id any = {};
		const char *why;
		Elf *elf = search_open(NULL, path, &any, &why);

		if (!elf)
			return 0;
		elf_end(elf);
	}
	object->image = images_get_named(named, path);
	return object->image ? 0 : -1;
}

/* After a command that may have built the object before it ran it, or again afterwards. */
int object_open_late(struct object *object, struct images *named, struct decoder *decoder)
{
	struct images *images = decoder_images(decoder);
	struct image *image, *ran = NULL;
	size_t cursor = 0;
	char *path;

	if (object_open(object, named, object->options))
		return -1;
	path = object->image ? realpath(object->path, NULL) : NULL;
	while (path && (image = table_next(&images->table, &cursor))) {
		if (!strcmp(image->path, path) && image_load(images, image) &&
		    (!ran || object_is_image(object, image)))
			ran = image;
	}
	if (ran)
		object->image = ran;
	free(path);
	return 0;
}

void object_close(struct object *object)
{
	edges_free(&object->edges);
	table_free(&object->placements);
}

static bool is_kernel(const struct object *object)
{
	GElf_Ehdr header;

	return gelf_getehdr(object->image->elf, &header) && is_kernel_address(header.e_entry);
}

static bool has_name_of(const struct object *object, const struct image *image)
{
	const char *soname = soname_of(object->image->elf);
	char *ours, *theirs;
	bool same;

	if (is_kernel(object))
		return !strcmp(image->path, KERNEL_NAME);
	if (!is_module(object))
		return !strcmp(basename(object->path), basename(image->path)) ||
		       !strcmp(basename(object->image->path), basename(image->path)) ||
		       (soname && !strcmp(soname, soname_of(image->elf) ?: basename(image->path)));
	ours = module_name(object->path);
	theirs = module_name(image->path);
	same = !strcmp(ours, image->path) || (strstr(image->path, ".ko") && !strcmp(ours, theirs));
	free(theirs);
	free(ours);
	return same;
}

/* The build ID decides, where the image has one. */
bool object_is_image(const struct object *object, const struct image *image)
{
	struct build_id ours = build_id_of(object->image->elf);
	struct build_id theirs = image->id.len ? image->id : build_id_of(image->elf);

	if (!theirs.len)
		return !ours.len && has_name_of(object, image);
	return !memcmp(ours.bytes, theirs.bytes, theirs.len);
}

static void add_placement(struct object *object, const struct placement *placement)
{
	*(struct placement *)table_obtain(&object->placements, (unsigned long)placement->image, 0,
					  sizeof(*placement)) = *placement;
	object->recorded = true;
}

/* @image is a file of the object's build. */
void object_place_at(struct object *object, const struct image *image)
{
	add_placement(object, &(struct placement){ .image = image });
}

static int by_name(const void *left, const void *right)
{
	return strcmp(((const struct symbol *)left)->name, ((const struct symbol *)right)->name);
}

/* The functions of the object's .text, by name. Only the array is the caller's to free. */
static struct symbol *text_symbols(Elf *elf, const GElf_Shdr *text, size_t *nr)
{
	struct symbol *list = NULL;
	GElf_Shdr table, section;
	Elf_Data *data = section_named(elf, ".symtab", &table);
	GElf_Sym sym;

	for (int i = 0; data && gelf_getsym(data, i, &sym); i++) {
		char *name = elf_strptr(elf, table.sh_link, sym.st_name);

		if (!name || GELF_ST_TYPE(sym.st_info) != STT_FUNC ||
		    !gelf_getshdr(elf_getscn(elf, sym.st_shndx), &section) ||
		    section.sh_name != text->sh_name)
			continue;
		list = grow(list, *nr, sizeof(*list));
		list[(*nr)++] = (struct symbol){ .start = sym.st_value, .name = name };
	}
	sort(list, *nr, sizeof(*list), by_name);
	return list;
}

/* The one function that has @wanted's name, or NULL. */
static const struct symbol *namesake(const struct symbol *list, size_t nr,
				     const struct symbol *wanted)
{
	const struct symbol *found = nr ? bsearch(wanted, list, nr, sizeof(*list), by_name) : NULL;

	if (!found || (found > list && !by_name(found - 1, found)) ||
	    (found + 1 < list + nr && !by_name(found + 1, found)))
		return NULL;
	return found;
}

/*
 * The kernel and its modules are loaded anywhere, so see by how much their functions
 * have moved. Nearly all must agree; a few may have a namesake outside .text.
 */
static int place_in_kernel(struct object *object, struct decoder *decoder)
{
	const struct image *kernel = decoder_kernel(decoder);
	struct placement placement = { .image = kernel, .in_kernel = true };
	char *module = is_module(object) ? module_name(object->path) : NULL;
	size_t nr = 0, lead = 0, votes = 0;
	struct symbol *list = NULL;
	GElf_Shdr text = {};

	if (section_named(object->image->elf, ".text", &text))
		list = text_symbols(object->image->elf, &text, &nr);
	for (size_t i = 0; i < kernel->symbols.nr; i++) {
		const struct symbol *ran = &kernel->symbols.list[i], *linked;
		u64 bias;

		if (strcmp(ran->module ?: "", module ?: "") != 0)
			continue;
		linked = namesake(list, nr, ran);
		if (!linked)
			continue;
		bias = link_address(kernel, ran->start) - linked->start;
		if (!lead)
			placement.bias = bias;
		lead += bias == placement.bias ? 1 : -1;
		votes++;
	}
	free(list);
	free(module);
	if (kernel->problem)
		return complain("%s: %s", decoder_name(decoder), kernel->problem);
	if (lead < votes - votes / 10)
		return complain("%s: its functions lie otherwise than in the kernel of %s",
				object->path, decoder_name(decoder));
	placement.start = text.sh_addr;
	placement.size = text.sh_size;
	if (votes)
		add_placement(object, &placement);
	return 0;
}

static bool is_in_kernel(const struct object *object)
{
	return is_module(object) || is_kernel(object);
}

/* A recording need not have the object, but must not have another build of it instead. */
int object_vet_build(struct object *object, struct decoder *decoder)
{
	struct images *images = decoder_images(decoder);
	const struct image *other_build = NULL;
	struct image *image;
	size_t cursor = 0;

	while (!object->image && (image = table_next(&images->table, &cursor)))
		if (*image->path == '/' && image_load(images, image) && !image->is_module &&
		    image_is_called(image, object->path))
			object->image = image;
	for (cursor = 0; object->image && (image = table_next(&images->table, &cursor));) {
		if (!is_in_kernel(object) && !image->id.len)
			image_load(images, image);
		if (object_is_image(object, image))
			return 0;
		if (has_name_of(object, image) && (image->id.len || image->elf))
			other_build = image;
	}
	return other_build ? complain("%s: its build ID is not that of %s in %s", object->path,
				      other_build->name, decoder_name(decoder)) : 0;
}

/* Find the object's code in a recording. On failure the cause has been printed. */
int object_place(struct object *object, struct decoder *decoder)
{
	struct images *images = decoder_images(decoder);
	struct image *image;
	size_t cursor = 0;

	if (object_vet_build(object, decoder))
		return -1;
	if (object->image && is_in_kernel(object))
		return place_in_kernel(object, decoder);
	while (object->image && (image = table_next(&images->table, &cursor))) {
		if (!object_is_image(object, image))
			continue;
		if (!image_load(images, image))
			return complain("%s", image->problem);
		/* The file that was named may be stripped, or a debug file without code. */
		if (!object->recorded &&
		    (source_nr_units(image) || !source_nr_units(object->image)))
			object->image = image;
		object_place_at(object, image);
	}
	return 0;
}

/* OUTSIDE unless the object has the instruction at @offset in @image, which may be NULL. */
u64 object_address(const struct object *object, const struct image *image, u64 offset)
{
	const struct placement *placement = table_find(&object->placements, (unsigned long)image,
						       0);
	u64 address;

	if (!placement || offset == OUTSIDE)
		return OUTSIDE;
	address = link_address(image, offset) - placement->bias;
	if (placement->in_kernel && address - placement->start >= placement->size)
		return OUTSIDE;
	return address;
}

/* The bytes that were linked for @address, or NULL. */
const u8 *object_code(const struct object *object, u64 address, u64 size)
{
	const struct image *image = object->image;
	u64 offset;

	return symbols_offset(&image->symbols, address, &offset) && size <= image->size - offset ?
	       image->bytes + offset : NULL;
}

static u64 selected_address(const struct object *object, const struct image *image, u64 offset)
{
	const char *symbol = object->options->selection.symbol;

	return offset != OUTSIDE && (!symbol || code_is_called(image, offset, symbol)) ?
	       object_address(object, image, offset) : OUTSIDE;
}

static void add_table(struct table *sum, const struct table *part, const struct object *object,
		      const struct image *image, bool both_ends)
{
	const struct edge *edge;
	size_t cursor = 0;

	while ((edge = table_next(part, &cursor))) {
		struct edge moved = *edge;

		moved.from = selected_address(object, image, edge->from);
		moved.to = selected_address(object, image, edge->to);
		if (both_ends ? moved.from != OUTSIDE && moved.to != OUTSIDE :
				moved.from != OUTSIDE || moved.to != OUTSIDE)
			edge_add(sum, &moved);
	}
}

/* Add what edges_count() found at the object's placements, which are then forgotten. */
void object_add(struct object *object, const struct table *by_image)
{
	const struct placement *placement;
	size_t cursor = 0;

	while ((placement = table_next(&object->placements, &cursor))) {
		const struct image *image = placement->image;
		const struct edges *edges = table_find(by_image, (unsigned long)image, 0);

		if (!edges)
			continue;
		add_table(&object->edges.ranges, &edges->ranges, object, image, true);
		add_table(&object->edges.branches, &edges->branches, object, image, false);
	}
	table_free(&object->placements);
}
