// SPDX-License-Identifier: GPL-2.0-only
#include <elfutils/libdwelf.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "file.h"
#include "program/debugdata.h"
#include "program/golang.h"
#include "program/ifunc.h"
#include "program/module.h"
#include "program/packed.h"
#include "program/search.h"

void images_init(struct images *images, const char *symfs, const char *buildid_dir)
{
	*images = (struct images){
		.symfs = symfs ? symfs : "",
		.buildid_dir = buildid_dir ? buildid_dir : getenv("PERF_BUILDID_DIR"),
	};
	pthread_mutex_init(&images->lock, NULL);
	elf_version(EV_CURRENT);
}

void images_free(struct images *images)
{
	struct image *image;
	size_t cursor = 0;

	while ((image = table_next(&images->table, &cursor))) {
		symbols_free(&image->symbols);
		if (image->bytes && !image->elf)
			munmap((void *)image->bytes, image->size);
		if (image->is_module)
			free((void *)image->bytes);
		elf_end(image->shared_debug);
		elf_end(image->debug);
		elf_end(image->elf);
		free(image->problem);
		free(image->name);
		free(image->path);
	}
	table_free(&images->table);
	packed_forget(images);
	while (images->nr_fds)
		close(images->fds[--images->nr_fds]);
	free(images->fds);
	free(images->release);
	pthread_mutex_destroy(&images->lock);
}

/* The one image of this path and build ID. Without an ID, @id is NULL. */
struct image *images_get(struct images *images, const char *path, const struct build_id *id)
{
	u64 version = id ? hash_bytes(id->bytes, id->len) : 0;

	for (u64 key = hash_bytes(path, strlen(path));; key++) {
		struct image *image = table_obtain(&images->table, key, version, sizeof(*image));

		if (!image->path) {
			image->images = images;
			image->path = format("%s", path);
			image->name = format("%s", path);
			image->entry = NO_OFFSET;
			image->init = NO_OFFSET;
			make_printable(image->name);
			if (id)
				image->id = *id;
		}
		if (!strcmp(image->path, path))
			return image;
	}
}

/*
 * As images_get(), for a mapping from *@offset in the file. If that is inside a library
 * which an archive holds, as an APK does, the image is the library and *@offset is in it.
 */
struct image *images_get_mapped(struct images *images, const char *path, const struct build_id *id,
				u64 *offset)
{
	struct image *image = images_get(images, path, id);
	const struct packed *member;

	if (!*offset || image_is_anonymous(image))
		return image;
	pthread_mutex_lock(&images->lock);
	member = packed_at(images, path, *offset);
	pthread_mutex_unlock(&images->lock);
	if (!member)
		return image;
	*offset -= member->offset;
	return images_get(images, member->path, NULL);
}

static u64 init_address(const struct image *image, const GElf_Phdr *dynamic)
{
	for (u64 at = 0; at + sizeof(Elf64_Dyn) <= dynamic->p_filesz; at += sizeof(Elf64_Dyn))
		if (load64(image->bytes + dynamic->p_offset + at) == DT_INIT)
			return load64(image->bytes + dynamic->p_offset + at + 8);
	return 0;
}

static void read_segments(struct image *image)
{
	struct symbols *symbols = &image->symbols;
	GElf_Ehdr header;
	GElf_Phdr phdr;
	u64 init = 0;

	image->bytes = (const u8 *)elf_rawfile(image->elf, &image->size);
	for (int i = 0; gelf_getphdr(image->elf, i, &phdr); i++) {
		if (phdr.p_offset >= image->size)
			continue;
		phdr.p_filesz = min_u64(phdr.p_filesz, image->size - phdr.p_offset);
		if (phdr.p_type == PT_DYNAMIC)
			init = init_address(image, &phdr);
		if (phdr.p_type != PT_LOAD || !(phdr.p_flags & PF_X))
			continue;
		symbols->segments = grow(symbols->segments, symbols->nr_segments,
					 sizeof(*symbols->segments));
		symbols->segments[symbols->nr_segments++] =
			(struct segment){ phdr.p_vaddr, phdr.p_offset, phdr.p_filesz };
	}
	if (gelf_getehdr(image->elf, &header) && header.e_entry)
		symbols_offset(symbols, header.e_entry, &image->entry);
	if (init)
		symbols_offset(symbols, init, &image->init);
}

static bool adopt(struct image *image, Elf *elf, const char *why)
{
	image->tried = true;
	image->elf = elf;
	if (elf)
		read_segments(image);
	else if (why)
		image->problem = format("%s: %s", image->name, why);
	return elf;
}

static void read_symbols(struct images *images, struct image *image)
{
	struct symbols *symbols = &image->symbols;
	struct go_tables go;

	search_debug_files(images, image);
	if (!symbols_add_elf(symbols, image->elf, SHT_SYMTAB) &&
	    !(image->debug && symbols_add_elf(symbols, image->debug, SHT_SYMTAB))) {
		debugdata_add_symbols(symbols, image->elf);
		if (go_find_tables(&go, image->elf))
			go_add_symbols(symbols, &go);
	}
	symbols_add_elf(symbols, image->elf, SHT_DYNSYM);
	symbols_add_plt(symbols, image->elf);
	ifuncs_resolve(image);
}

static void load_elf(struct images *images, struct image *image, Elf *elf, const char *why)
{
	GElf_Ehdr header;

	if (!adopt(image, elf, why))
		return;
	if (gelf_getehdr(elf, &header) && header.e_type == ET_REL)
		module_load(image);
	else
		read_symbols(images, image);
	symbols_finish(&image->symbols);
}

/* Say whether the image has bytes, looking for them the first time. Any thread may call. */
bool image_load(struct images *images, struct image *image)
{
	pthread_mutex_lock(&images->lock);
	if (!image->tried) {
		const char *why = NULL;
		Elf *elf = search_file(images, image, &why);

		load_elf(images, image, elf, why);
	}
	pthread_mutex_unlock(&images->lock);
	return image->bytes;
}

/* Before decoding: give @image the bytes of the file at @path, whatever its format. */
bool image_load_bare(struct image *image, const char *path)
{
	void *bytes = MAP_FAILED;
	const char *why;
	u64 size;
	int fd;

	if (image->tried)
		return image->bytes;
	fd = file_open_regular(path, &size);
	why = fd < 0 ? why_not_opened() : "the file is empty";
	if (fd >= 0) {
		bytes = mmap(NULL, size, PROT_READ, MAP_PRIVATE, fd, 0);
		close(fd);
	}
	if (bytes == MAP_FAILED)
		return adopt(image, NULL, why);
	adopt(image, NULL, NULL);
	image->bytes = bytes;
	image->size = size;
	return true;
}

/* Before decoding: @image is not to be used, for the reason @why. */
void image_refuse(struct image *image, const char *why)
{
	free(image->problem);
	image->problem = format("%s: %s", image->name, why);
	image->tried = true;
}

/* The kernel's names for memory that no file on a disk holds. */
bool image_is_anonymous(const struct image *image)
{
	static const char * const prefixes[] = { "//", "/memfd:", "/dev/zero", "/anon_hugepage" };

	for (size_t i = 0; i < ARRAY_SIZE(prefixes); i++)
		if (!strncmp(image->path, prefixes[i], strlen(prefixes[i])))
			return true;
	return image->path[0] != '/' && strcmp(image->path, VDSO) != 0;
}

/* Before decoding: @path stands in for a missing file with its build ID, or else its name. */
void images_offer(struct images *images, const char *path)
{
	struct image *image;
	size_t cursor = 0;

	images->offered = path;
	while ((image = table_next(&images->table, &cursor))) {
		if (!image->problem || image->bytes || image_is_anonymous(image))
			continue;
		free(image->problem);
		image->problem = NULL;
		image->tried = false;
	}
}

/* Load a file that the user named, wherever the symfs is. On failure the cause has been printed. */
struct image *images_get_named(struct images *images, const char *path)
{
	struct image *image = images_get(images, path, NULL);
	const char *why;
	Elf *elf;

	if (image->tried)
		return image;
	elf = search_open(images, path, &image->id, &why);
	if (!elf) {
		complain("%s: %.*s", path, (int)strcspn(why, ";"), why);
		return NULL;
	}
	load_elf(images, image, elf, NULL);
	return image;
}

/* Empty if @elf is NULL or has none. */
struct build_id build_id_of(Elf *elf)
{
	struct build_id id = {};
	const void *bytes;
	ssize_t len = elf ? dwelf_elf_gnu_build_id(elf, &bytes) : 0;

	if (len > 0) {
		id.len = min_u64(len, BUILD_ID_MAX);
		memcpy(id.bytes, bytes, id.len);
	}
	return id;
}

/*
 * The kernel patches its own code, so vmlinux will not do: only the copy that
 * "perf record --kcore" leaves in @directory, which may be NULL.
 */
struct image *images_get_kernel(struct images *images, const char *directory)
{
	struct image *image = images_get(images, "[kernel]", NULL);
	const struct build_id any = {};
	const char *why = "record with --kcore to keep the kernel's code";
	char *kcore = directory ? format("%s/kcore_dir/kcore", directory) : NULL;
	Elf *elf = NULL;

	if (kcore && !access(kcore, F_OK)) {
		elf = search_open(images, kcore, &any, &why);
		why = access(kcore, R_OK) ? "kcore_dir/kcore cannot be opened for reading" :
					    "kcore_dir/kcore is empty or damaged";
	}
	free(kcore);
	if (adopt(image, elf, why)) {
		char *path = format("%s/kcore_dir/kallsyms", directory);

		image->is_kcore = true;
		symbols_add_kallsyms(&image->symbols, path);
		symbols_finish(&image->symbols);
		free(path);
	}
	return image;
}
