// SPDX-License-Identifier: GPL-2.0-only
/*
 * cstrace record: a folder with a perf.data and all the files that its trace needs. They
 * lie under a root of their own, where the decoder and perf both look for them.
 */
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <ftw.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "file.h"
#include "machine/recorder.h"
#include "program/search.h"

static void make_parents(char *path)
{
	for (char *slash = path; (slash = strchr(slash + 1, '/'));) {
		*slash = '\0';
		mkdir(path, 0777);
		*slash = '/';
	}
}

/* Returns 1 if the file exists already, and -1 on failure, whose cause has been printed. */
static int save(char *path, const void *bytes, size_t len)
{
	int fd, result = 0;

	make_parents(path);
	fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
	if (fd < 0 && errno == EEXIST)
		result = 1;
	else if (fd < 0 || !file_write(fd, bytes, len) || close(fd))
		result = complain("%s: %s", path, strerror(errno));
	free(path);
	return result;
}

/* As ROOT/DIRECTORY/.build-id/xx/yyyy@suffix. */
static int save_by_id(const char *root, const char *directory, Elf *elf, const char *suffix)
{
	struct build_id id = elf ? build_id_of(elf) : (struct build_id){};
	const char *bytes;
	size_t len;

	if (!id.len)
		return 0;
	bytes = elf_rawfile(elf, &len);
	return save(build_id_path(root, directory, &id, suffix), bytes, len);
}

static int save_image(const char *root, struct images *images, struct image *image)
{
	int saved;

	/* kcore has the modules, as they really ran. */
	if (image_is_anonymous(image) || !fnmatch("*.ko", image->path, 0) ||
	    !fnmatch("*.ko.[gxz]*", basename(image->path), 0) || strstr(image->path, "/../"))
		return 0;
	if (!image_load(images, image)) {
		complain("warning: missing code: %s", image->problem ?: image->name);
		return 0;
	}
	saved = save(format("%s/%s", root, image->path), image->bytes, image->size);
	/* Another build has had the same path. */
	if (saved > 0)
		saved = save_by_id(root, "/.debug", image->elf, "/elf");
	if (saved < 0 || save_by_id(root, DEBUG_ROOT, image->debug, ".debug") < 0 ||
	    save_by_id(root, DEBUG_ROOT, image->shared_debug, ".debug") < 0)
		return -1;
	return 0;
}

static int save_images(struct decoder *decoder, const char *folder)
{
	struct images *images = decoder_images(decoder);
	char *root = format("%s/" FOLDER_ROOT, folder);
	struct image *image;
	size_t cursor = 0;
	int err = 0;

	mkdir(root, 0777);
	while (!err && (image = table_next(&images->table, &cursor)))
		err = save_image(root, images, image);
	free(root);
	return err;
}

static int save_rate(const char *folder, double rate)
{
	char *text = format("%.0f\n", rate);
	int err = rate ? save(format("%s/" FOLDER_RATE, folder), text, strlen(text)) : 0;

	free(text);
	return err;
}

enum content { HAS_NOTHING, HAS_RECORDING, HAS_OTHER };

/* A perf.data without its root may be a user's own. */
static enum content content_of(const char *folder)
{
	DIR *directory = opendir(folder);
	const struct dirent *entry;
	int needed = 0, all = 0;

	if (!directory)
		return errno == ENOENT ? HAS_NOTHING : HAS_OTHER;
	while ((entry = readdir(directory))) {
		const char *name = entry->d_name;

		needed += !strcmp(name, FOLDER_RECORDING) || !strcmp(name, FOLDER_ROOT);
		all += strspn(name, ".") != strlen(name) && strcmp(name, FOLDER_RATE) != 0;
	}
	closedir(directory);
	return !all ? HAS_NOTHING : all == 2 && needed == 2 ? HAS_RECORDING : HAS_OTHER;
}

static int remove_entry(const char *path, const struct stat *st, int type, struct FTW *place)
{
	return remove(path);
}

/* As perf does with its file, keep one earlier recording as FOLDER.old. */
static void set_aside(const char *folder)
{
	int len = (int)strlen(folder);
	char *old = format("%.*s.old", len - (folder[len - 1] == '/'), folder);

	if (content_of(old) == HAS_RECORDING)
		nftw(old, remove_entry, 1, FTW_DEPTH | FTW_PHYS | FTW_MOUNT);
	if (!rename(folder, old))
		complain("the earlier recording is now %s", old);
	free(old);
}

/* Trace shows much of what a program did, so a new folder is its maker's alone. */
static int make_folder(const char *folder)
{
	if (content_of(folder) == HAS_RECORDING)
		set_aside(folder);
	if (mkdir(folder, 0700) && errno != EEXIST)
		return complain("%s: %s", folder, strerror(errno));
	if (content_of(folder) != HAS_NOTHING)
		return complain("%s: is not an empty folder; name a new one with -o", folder);
	return 0;
}

static int run_record(struct options *options)
{
	const char *folder = options->output ?: DEFAULT_FOLDER;
	char *file = format("%s/" FOLDER_RECORDING, folder);
	struct decoder_settings settings = { .selection = &options->selection };
	struct decoder *decoder = NULL;
	int status = EXIT_UNREADABLE;

	if (!make_folder(folder)) {
		settings.live = recorder_run(options, file, NULL);
		if (!settings.live)
			rmdir(folder);
	}
	if (settings.live)
		decoder = decoder_open(file, &settings);
	/* That tells of any gap now, while the run can still be repeated. */
	if (decoder)
		decoder_scan(decoder, &(struct scanner){}, NULL);
	if (decoder && !save_images(decoder, folder) &&
	    !save_rate(folder, settings.live->timestamp_hz)) {
		complain("wrote %s", folder);
		status = EXIT_SUCCESS;
	}
	if (decoder)
		report_close(&decoder, 1);
	free(file);
	return status;
}

static int vet(const struct options *options)
{
	return is_live(options) ? 0 : complain("record needs -p PID, -a or a command");
}

DEFINE_COMMAND(record) = {
	.name = "record",
	.rank = 75,
	.operands = "(-p PID | -a | -- COMMAND...)",
	.summary = "keep a recording, with all that it takes to read it elsewhere",
	.details = "Record into the folder OUT, by default " DEFAULT_FOLDER ", and copy\n"
		   "the programs, libraries, debug files and jitdumps there. Every report reads\n"
		   "that folder with no option, and perf reads its " FOLDER_RECORDING ".\n"
		   "An earlier recording there becomes OUT.old.\n",
	.options = "pid all duration kernel by strobe buffer debug-file output",
	.vet = vet,
	.run = run_record,
};
