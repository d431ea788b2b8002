// SPDX-License-Identifier: GPL-2.0-only
#include <stdlib.h>

#include "program/module.h"
#include "program/source.h"
#include "report/export/object.h"

#define KERNEL_NAME	"[kernel.kallsyms]"

/* On failure the cause has been printed. */
int object_open(struct object *object, struct images *named, const char *path)
{
	*object = (struct object){ .path = path, .image = images_get_named(named, path) };
	if (!object->image)
		return -1;
	object->is_module = object->image->is_module;
	return 0;
}

void object_close(struct object *object)
{
	edges_free(&object->edges);
}

static bool is_kernel(const struct object *object)
{
	GElf_Ehdr header;

	return gelf_getehdr(object->image->elf, &header) && is_kernel_address(header.e_entry);
}

static bool has_name_of(const struct object *object, const struct image *image)
{
	char *ours, *theirs;
	bool same;

	if (is_kernel(object))
		return !strcmp(image->path, KERNEL_NAME);
	if (!object->is_module)
		return !strcmp(basename(object->path), basename(image->path));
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

static void add_placement(struct placements *placements, const struct placement *placement)
{
	placements->list = grow(placements->list, placements->nr, sizeof(*placement));
	placements->list[placements->nr++] = *placement;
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
static int place_in_kernel(struct object *object, struct decoder *decoder,
			   struct placements *placements)
{
	const struct image *kernel = decoder_kernel(decoder);
	struct placement placement = { .image = kernel, .in_kernel = true };
	char *module = object->is_module ? module_name(object->path) : NULL;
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
		add_placement(placements, &placement);
	return 0;
}

/* Find the object in a recording, which need not have it, but must not have another build of it. */
int object_place(struct object *object, struct decoder *decoder, struct placements *placements)
{
	bool in_kernel = object->is_module || is_kernel(object), found = false;
	const struct image *other_build = NULL;
	struct image *image;
	size_t cursor = 0;

	while ((image = table_next(&decoder_images(decoder)->table, &cursor))) {
		if (!in_kernel && !image->id.len)
			image_load(decoder_images(decoder), image);
		if (!object_is_image(object, image)) {
			if (has_name_of(object, image) && (image->id.len || image->elf))
				other_build = image;
			continue;
		}
		found = true;
		if (in_kernel)
			continue;
		if (!image_load(decoder_images(decoder), image))
			return complain("%s", image->problem);
		if (source_nr_units(image))
			object->image = image;
		add_placement(placements, &(struct placement){ .image = image });
	}
	if (other_build && !found)
		return complain("%s: its build ID is not that of %s in %s", object->path,
				other_build->name, decoder_name(decoder));
	if (in_kernel && place_in_kernel(object, decoder, placements))
		return -1;
	object->recorded |= placements->nr > 0;
	return 0;
}

static u64 address_of(const struct placement *placement, u64 offset, const char *symbol)
{
	const struct image *image = placement->image;
	u64 address;

	if (offset == OUTSIDE || (symbol && !code_is_called(image, offset, symbol)))
		return OUTSIDE;
	address = link_address(image, offset) - placement->bias;
	if (placement->in_kernel && address - placement->start >= placement->size)
		return OUTSIDE;
	return address;
}

static void add_table(struct table *sum, const struct table *part,
		      const struct placement *placement, const char *symbol, bool both_ends)
{
	const struct edge *edge;
	size_t cursor = 0;

	while ((edge = table_next(part, &cursor))) {
		struct edge moved = *edge;

		moved.from = address_of(placement, edge->from, symbol);
		moved.to = address_of(placement, edge->to, symbol);
		if (both_ends ? moved.from != OUTSIDE && moved.to != OUTSIDE :
				moved.from != OUTSIDE || moved.to != OUTSIDE)
			edge_add(sum, &moved);
	}
}

/* Add what edges_count() found in the placement's image, or in one @symbol of it. */
void object_add(struct object *object, const struct placement *placement,
		const struct table *by_image, const char *symbol)
{
	const struct edges *edges = table_find(by_image, (unsigned long)placement->image, 0);

	if (!edges)
		return;
	add_table(&object->edges.ranges, &edges->ranges, placement, symbol, true);
	add_table(&object->edges.branches, &edges->branches, placement, symbol, false);
}
