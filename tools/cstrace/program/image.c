// SPDX-License-Identifier: GPL-2.0-only
#include <elfutils/libdwelf.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "file.h"
#include "program/debugdata.h"
#include "program/image.h"

#define VDSO	"[vdso]"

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
		elf_end(image->debug);
		elf_end(image->elf);
		free(image->problem);
		free(image->name);
		free(image->path);
	}
	table_free(&images->table);
	free(images->release);
	pthread_mutex_destroy(&images->lock);
}

static u64 hash_bytes(const void *data, size_t len)
{
	u64 hash = len;

	for (size_t i = 0; i < len; i++)
		hash = (hash ^ ((const u8 *)data)[i]) * 0x100000001b3ULL;
	return hash;
}

/* The one image of this path and build ID. Without an ID, @id is NULL. */
struct image *images_get(struct images *images, const char *path, const struct build_id *id)
{
	u64 version = id ? hash_bytes(id->bytes, id->len) : 0;

	for (u64 key = hash_bytes(path, strlen(path));; key++) {
		struct image *image = table_obtain(&images->table, key, version, sizeof(*image));

		if (!image->path) {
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

/* Older perf pads a short ID with zeros and does not record its length. */
static bool has_build_id(Elf *elf, const struct build_id *id)
{
	u8 found[BUILD_ID_MAX] = {};
	const void *bytes;
	ssize_t len;

	if (!id->len)
		return true;
	len = dwelf_elf_gnu_build_id(elf, &bytes);
	if (len <= 0)
		return false;
	memcpy(found, bytes, min_u64(len, sizeof(found)));
	return !memcmp(found, id->bytes, id->len);
}

/* Pass @elf on if it is the wanted file. If not, close it and say why. */
static Elf *vet(Elf *elf, const struct build_id *id, const char **why)
{
	GElf_Ehdr header;

	if (!elf || !gelf_getehdr(elf, &header) || header.e_machine != EM_AARCH64)
		*why = "not an arm64 ELF file; try --symfs";
	else if (!has_build_id(elf, id))
		*why = "the file has changed since the recording: its build ID differs";
	else
		return elf;
	elf_end(elf);
	return NULL;
}

static const char *why_not_opened(void)
{
	return errno == EACCES ? "the file cannot be opened for reading" :
				 "not found; try --symfs or --buildid-dir";
}

/* Frees @path. */
static Elf *open_elf(char *path, const struct build_id *id, const char **why)
{
	u64 size;
	int fd = file_open_regular(path, &size);
	Elf *elf;

	*why = why_not_opened();
	free(path);
	if (fd < 0)
		return NULL;
	elf = elf_begin(fd, ELF_C_READ_MMAP, NULL);
	if (elf)
		elf_cntl(elf, ELF_C_FDREAD);
	close(fd);
	return vet(elf, id, why);
}

/* Open DIRECTORY/.build-id/xx/yyyy@suffix, as perf's cache and /usr/lib/debug name files. */
static Elf *open_by_id(const char *root, const char *directory, const struct build_id *id,
		       const char *suffix)
{
	char hex[2 * BUILD_ID_MAX + 1];
	const char *why;

	if (!root || !id->len)
		return NULL;
	for (size_t i = 0; i < id->len; i++)
		snprintf(hex + 2 * i, 3, "%02x", id->bytes[i]);
	return open_elf(format("%s%s/.build-id/%.2s/%s%s", root, directory, hex, hex + 2, suffix),
			id, &why);
}

static Elf *open_cached(const struct images *images, const struct build_id *id, const char *suffix)
{
	Elf *elf = open_by_id(images->buildid_dir, "", id, suffix);

	if (!elf && *images->symfs)
		elf = open_by_id(images->symfs, "/.debug", id, suffix);
	return elf ? elf : open_by_id(getenv("HOME"), "/.debug", id, suffix);
}

/* On the machine that made the recording, our own vDSO is the one that was traced. */
static Elf *open_own_vdso(const struct images *images, const struct build_id *id)
{
	Elf64_Ehdr *header = (Elf64_Ehdr *)getauxval(AT_SYSINFO_EHDR);
	struct utsname host;
	const char *why;

	if (!header || uname(&host) ||
	    (!id->len && (!images->release || strcmp(images->release, host.release) != 0)))
		return NULL;
	return vet(elf_memory((char *)header,
			      header->e_shoff + (size_t)header->e_shnum * header->e_shentsize),
		   id, &why);
}

static Elf *open_offered(const struct images *images, const struct image *image)
{
	const char *why;

	if (!images->offered ||
	    (!image->id.len && strcmp(basename(images->offered), basename(image->path)) != 0))
		return NULL;
	return open_elf(format("%s", images->offered), &image->id, &why);
}

static Elf *find_file(const struct images *images, const struct image *image, const char **why)
{
	Elf *elf;

	if (!strcmp(image->path, VDSO)) {
		elf = open_cached(images, &image->id, "/vdso");
		if (!elf)
			elf = open_own_vdso(images, &image->id);
		if (!elf)
			elf = open_elf(format("%s/" VDSO, images->symfs), &image->id, why);
		return elf;
	}
	if (image_is_anonymous(image)) {
		*why = "code made at run time is in no file and in no jitdump";
		return NULL;
	}
	if (image->has_namesakes) {
		*why = "several programs ran under this name; record with --buildid-mmap";
		return NULL;
	}
	elf = open_elf(format("%s%s", images->symfs, image->path), &image->id, why);
	if (!elf)
		elf = open_cached(images, &image->id, "/elf");
	return elf ? elf : open_offered(images, image);
}

static Elf *find_debug_file(const struct images *images, const struct image *image)
{
	const char *link, *why, *slash = strrchr(image->path, '/');
	struct build_id id = {};
	const void *bytes;
	ssize_t len = dwelf_elf_gnu_build_id(image->elf, &bytes);
	GElf_Word crc;
	Elf *elf;

	if (len <= 0 || len > BUILD_ID_MAX)
		return NULL;
	id.len = len;
	memcpy(id.bytes, bytes, len);
	elf = open_by_id(images->symfs, "/usr/lib/debug", &id, ".debug");
	if (!elf)
		elf = open_cached(images, &id, "/debug");
	link = dwelf_elf_gnu_debuglink(image->elf, &crc);
	if (!elf && link && slash)
		elf = open_elf(format("%s%.*s/%s", images->symfs, (int)(slash - image->path),
				      image->path, link), &id, &why);
	return elf;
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

static void read_symbols(const struct images *images, struct image *image)
{
	image->debug = find_debug_file(images, image);
	if (!symbols_add_elf(&image->symbols, image->elf, SHT_SYMTAB) &&
	    !(image->debug && symbols_add_elf(&image->symbols, image->debug, SHT_SYMTAB))) {
		symbols_add_elf(&image->symbols, image->elf, SHT_DYNSYM);
		debugdata_add_symbols(&image->symbols, image->elf);
	}
	symbols_add_plt(&image->symbols, image->elf);
	symbols_finish(&image->symbols);
}

/* Say whether the image has bytes, looking for them the first time. Any thread may call. */
bool image_load(struct images *images, struct image *image)
{
	pthread_mutex_lock(&images->lock);
	if (!image->tried) {
		const char *why = NULL;
		Elf *elf = find_file(images, image, &why);

		if (adopt(image, elf, why))
			read_symbols(images, image);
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

/* Open a file that the user named. On failure the cause has been printed. */
Elf *image_open_named(const char *path)
{
	const struct build_id any = {};
	const char *why;
	Elf *elf = open_elf(format("%s", path), &any, &why);

	if (!elf)
		complain("%s: %.*s", path, (int)strcspn(why, ";"), why);
	return elf;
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
		elf = open_elf(format("%s", kcore), &any, &why);
		why = access(kcore, R_OK) ? "kcore_dir/kcore cannot be opened for reading" :
					    "kcore_dir/kcore is empty or damaged";
	}
	free(kcore);
	if (adopt(image, elf, why)) {
		char *path = format("%s/kcore_dir/kallsyms", directory);

		symbols_add_kallsyms(&image->symbols, path);
		symbols_finish(&image->symbols);
		free(path);
	}
	return image;
}
