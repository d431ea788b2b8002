// SPDX-License-Identifier: GPL-2.0-only
#include <elfutils/libdwelf.h>
#include <errno.h>
#include <lzma.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/auxv.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "file.h"
#include "program/debuginfod.h"
#include "program/packed.h"
#include "program/search.h"

static const struct build_id any_id;

/* Set while the options are read. Only @used changes later, under the lock of some images. */
static struct debug_file {
	const char *path;
	bool used;
} *debug_files;
static size_t nr_debug_files;

/* Older perf pads a short ID with zeros and does not record its length. */
static bool has_build_id(Elf *elf, const struct build_id *id)
{
	struct build_id found = build_id_of(elf);

	return !id->len || (found.len && !memcmp(found.bytes, id->bytes, id->len));
}

bool has_line_tables(Elf *elf)
{
	GElf_Shdr header;

	return section_named(elf, ".debug_line", &header) ||
	       section_named(elf, ".zdebug_line", &header);
}

/* A debug file has the headers of the code, but not its bytes. */
static bool has_code(Elf *elf)
{
	GElf_Shdr header;

	return elf && !(section_named(elf, ".text", &header) && header.sh_type == SHT_NOBITS);
}

/* Pass @elf on if it is the wanted file. If not, close it and say why. */
Elf *search_vet(Elf *elf, const struct build_id *id, const char **why)
{
	GElf_Ehdr header;

	/* A file that dwz has made is of no machine. */
	if (!elf || !gelf_getehdr(elf, &header) ||
	    (header.e_machine != EM_AARCH64 && (header.e_machine != EM_NONE || !id->len)))
		*why = "not an arm64 ELF file; try --symfs";
	else if (!has_build_id(elf, id))
		*why = "the file has changed since the recording: its build ID differs";
	else
		return elf;
	elf_end(elf);
	return NULL;
}

const char *why_not_opened(void)
{
	return errno == EACCES ? "the file cannot be opened for reading" :
				 "not found; try --symfs or --buildid-dir";
}

/* Takes @fd, which may be negative. The file may be compressed, as modules are. */
static Elf *open_fd(struct images *images, int fd, const struct build_id *id, const char **why)
{
	Elf *elf = fd < 0 ? NULL : search_vet(dwelf_elf_begin(fd), id, why);

	if (elf && images && has_line_tables(elf)) {
		*APPEND(images->fds, images->nr_fds) = fd;
		return elf;
	}
	if (elf)
		elf_cntl(elf, ELF_C_FDREAD);
	if (fd >= 0)
		close(fd);
	return elf;
}

/* @images may be NULL if the file's DWARF will not be read. */
Elf *search_open(struct images *images, const char *path, const struct build_id *id,
		 const char **why)
{
	u64 size;
	int fd = file_open_regular(path, &size);

	*why = why_not_opened();
	return open_fd(images, fd, id, why);
}

/* Frees @path. */
static Elf *try_path(struct images *images, char *path, const struct build_id *id)
{
	const char *why;
	Elf *elf = search_open(images, path, id, &why);

	free(path);
	return elf;
}

/* DIRECTORY/.build-id/xx/yyyy@suffix, as perf's cache and /usr/lib/debug name files. */
char *build_id_path(const char *root, const char *directory, const struct build_id *id,
		    const char *suffix)
{
	char hex[2 * BUILD_ID_MAX + 1];

	for (size_t i = 0; i < id->len; i++)
		snprintf(hex + 2 * i, 3, "%02x", id->bytes[i]);
	return format("%s%s/.build-id/%.2s/%s%s", root, directory, hex, hex + 2, suffix);
}

static Elf *open_by_id(struct images *images, const char *root, const char *directory,
		       const struct build_id *id, const char *suffix)
{
	if (!root || !id->len)
		return NULL;
	return try_path(images, build_id_path(root, directory, id, suffix), id);
}

static Elf *open_kept(struct images *images, const struct image *image)
{
	const char *why;
	Elf *elf = NULL;
	int fd = 0;

	for (size_t nth = 0; images->open_kept && !elf && fd >= 0; nth++) {
		fd = images->open_kept(images->keeper, image->path, nth);
		elf = open_fd(images, fd, &image->id, &why);
	}
	return elf;
}

static Elf *open_cached(struct images *images, const struct build_id *id, const char *suffix)
{
	Elf *elf = open_by_id(images, images->buildid_dir, "", id, suffix);

	if (!elf && *images->symfs)
		elf = open_by_id(images, images->symfs, "/.debug", id, suffix);
	return elf ? elf : open_by_id(images, getenv("HOME"), "/.debug", id, suffix);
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
	return search_vet(elf_memory((char *)header, header->e_shoff +
				     (size_t)header->e_shnum * header->e_shentsize), id, &why);
}

static Elf *open_served(struct images *images, const struct image *image,
			const struct build_id *id, enum served what)
{
	const char *why;

	return open_fd(images, debuginfod_fetch(id, what, image->name), id, &why);
}

static Elf *with_code(Elf *elf)
{
	if (has_code(elf))
		return elf;
	elf_end(elf);
	return NULL;
}

/* A file that the user has named stands in for one with its build ID, or else its name. */
static Elf *open_stand_in(struct images *images, const struct image *image, const char *path)
{
	if (!path || (!image->id.len && strcmp(basename(path), basename(image->path)) != 0))
		return NULL;
	return with_code(try_path(images, format("%s", path), &image->id));
}

static Elf *open_elsewhere(struct images *images, const struct image *image)
{
	Elf *elf = open_cached(images, &image->id, "/elf") ?:
		   open_stand_in(images, image, images->offered);

	for (size_t i = 0; i < nr_debug_files && !elf; i++) {
		elf = open_stand_in(images, image, debug_files[i].path);
		debug_files[i].used |= !!elf;
	}
	return elf ?: open_served(images, image, &image->id, SERVED_CODE);
}

/* The file that has the code of @image, or NULL and *@why. */
Elf *search_file(struct images *images, const struct image *image, const char **why)
{
	bool is_vdso = !strcmp(image->path, VDSO);
	Elf *elf = NULL;
	char *path;

	if (image_is_anonymous(image)) {
		*why = "code made at run time is in no file and in no jitdump";
		return NULL;
	}
	if (image->has_namesakes && !is_vdso) {
		*why = "several programs ran under this name; record with --buildid-mmap";
		return NULL;
	}
	if (is_vdso)
		elf = open_cached(images, &image->id, "/vdso") ?: open_own_vdso(images, &image->id);
	else
		elf = open_kept(images, image);
	path = format("%s%s%s", images->symfs, is_vdso ? "/" : "", image->path);
	elf = elf ?: search_open(images, path, &image->id, why);
	free(path);
	if (!elf && !is_vdso)
		elf = packed_open(images, image, why) ?: open_elsewhere(images, image);
	return elf;
}

/* Without a build ID, a debug file is known by its sections: they are where the code's are. */
static bool has_same_sections(Elf *code, Elf *debug)
{
	static const char * const names[] = { ".text", ".rodata", ".data", ".eh_frame" };

	for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
		GElf_Shdr ours, theirs;

		if (section_named(code, names[i], &ours) ?
		    !section_named(debug, names[i], &theirs) || ours.sh_addr != theirs.sh_addr ||
		    ours.sh_size != theirs.sh_size : !i)
			return false;
	}
	return !build_id_of(debug).len;
}

static Elf *open_given(struct images *images, const struct image *image, const char *path)
{
	struct build_id id = build_id_of(image->elf);
	Elf *elf = try_path(id.len ? images : NULL, format("%s", path), &id);
	bool fits = elf && !id.len && has_same_sections(image->elf, elf);

	if (id.len)
		return elf;
	elf_end(elf);
	return fits ? try_path(images, format("%s", path), &id) : NULL;
}

static bool has_checksum(Elf *elf, u32 crc)
{
	size_t size = 0;
	const u8 *bytes = (const u8 *)elf_rawfile(elf, &size);

	return lzma_crc32(bytes, size, 0) == crc;
}

/* A debug link has a name, which GDB looks for in these places, and a checksum. */
static Elf *open_linked(struct images *images, const struct image *image, const struct build_id *id)
{
	static const char * const places[][2] = {
		{ "", "" }, { "", ".debug/" }, { DEBUG_ROOT, "" }
	};
	int directory = (int)(basename(image->path) - image->path);
	GElf_Word crc;
	const char *link = dwelf_elf_gnu_debuglink(image->elf, &crc);

	for (size_t i = 0; link && i < ARRAY_SIZE(places); i++) {
		Elf *elf = try_path(images, format("%s%s%.*s%s%s", images->symfs, places[i][0],
						   directory, image->path, places[i][1], link), id);

		if (elf && (id->len ? has_line_tables(elf) || !has_code(elf) :
				      has_checksum(elf, crc)))
			return elf;
		elf_end(elf);
	}
	return NULL;
}

static Elf *open_installed(struct images *images, const struct build_id *id)
{
	return open_by_id(images, images->symfs, DEBUG_ROOT, id, ".debug") ?:
	       open_cached(images, id, "/debug");
}

/* dwz moves what several debug files have in common into one more, and links to that. */
static Elf *open_shared(struct images *images, const struct image *image, Elf *debug)
{
	GElf_Shdr header;
	const Elf_Data *link = section_named(debug, ".gnu_debugaltlink", &header);
	const char *path = link ? link->d_buf : NULL;
	const char *end = path ? memchr(path, 0, link->d_size) : NULL;
	struct build_id id = {};

	if (!end)
		return NULL;
	id.len = min_u64(link->d_size - (end + 1 - path), BUILD_ID_MAX);
	memcpy(id.bytes, end + 1, id.len);
	return try_path(images, format("%s%s", images->symfs, path), &id) ?:
	       open_installed(images, &id) ?: open_served(images, image, &id, SERVED_DEBUG);
}

/* Set the @debug and the @shared_debug of an image that has its code. */
void search_debug_files(struct images *images, struct image *image)
{
	struct build_id id = build_id_of(image->elf);
	bool has_own = has_line_tables(image->elf);
	Elf *elf = NULL;

	for (size_t i = 0; i < nr_debug_files && !elf; i++) {
		elf = open_given(images, image, debug_files[i].path);
		debug_files[i].used |= !!elf;
	}
	elf = elf ?: open_installed(images, &id) ?: open_linked(images, image, &id);
	if (!elf && !has_own && images->offered) {
		elf = open_given(images, image, images->offered);
		if (elf && !has_line_tables(elf)) {
			elf_end(elf);
			elf = NULL;
		}
	}
	if (!elf && !has_own)
		elf = open_served(images, image, &id, SERVED_DEBUG);
	image->debug = elf;
	image->shared_debug = open_shared(images, image, has_own ? image->elf : elf);
}

static Elf *with_lines(Elf *elf)
{
	if (elf && has_line_tables(elf))
		return elf;
	elf_end(elf);
	return NULL;
}

/* The DWARF of the kernel's or a module's build, which may be at @path; or NULL. Frees @path. */
Elf *search_kernel_dwarf(struct images *images, const struct image *image, char *path)
{
	const struct build_id *id = &image->id;
	Elf *elf = with_lines(try_path(images, path, id));

	for (size_t i = 0; i < nr_debug_files; i++) {
		Elf *given = with_lines(try_path(images, format("%s", debug_files[i].path), id));

		debug_files[i].used |= !!given;
		elf_end(given ? elf : NULL);
		elf = given ?: elf;
	}
	return elf ?: with_lines(open_installed(images, id)) ?:
	       with_lines(open_served(images, image, id, SERVED_DEBUG));
}

/* @path must last until debug_files_forget(). On failure the cause has been printed. */
int debug_files_add(const char *path)
{
	const char *why;
	Elf *elf;

	elf_version(EV_CURRENT);
	elf = search_open(NULL, path, &any_id, &why);
	if (!elf)
		return complain("%s: %.*s", path, (int)strcspn(why, ";"), why);
	elf_end(elf);
	*APPEND(debug_files, nr_debug_files) = (struct debug_file){ .path = path };
	return 0;
}

void debug_files_forget(bool warn_of_unused)
{
	for (size_t i = 0; i < nr_debug_files && warn_of_unused; i++)
		if (!debug_files[i].used)
			complain("warning: %s was not used: no code that ran is of its build",
				 debug_files[i].path);
	free(debug_files);
	debug_files = NULL;
	nr_debug_files = 0;
}
