// SPDX-License-Identifier: GPL-2.0-only
/* cstrace blackbox: driving the module csperf-blackbox through its device. */
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zstd.h>

#include "blackbox/region.h"
#include "file.h"
#include "report/command.h"

#define DEVICE		"/dev/" CSPERF_BOX_DEVICE
#define DEFAULT_SHARE	BIT(21)
#define MAX_REGION	BIT(31)
#define TRAMPOLINE_SIZE	4096

/* Its cause has been printed if it is negative. */
static int open_device(struct csperf_box_status *status)
{
	int fd;

	if (geteuid())
		return complain("only root may use the black box");
	/* The command is a constant. NOLINTNEXTLINE(cert-env33-c) */
	if (access(DEVICE, F_OK) && system("PATH=$PATH:/sbin modprobe csperf-blackbox"))
		return complain("the module csperf-blackbox does not load; see \"cstrace doctor\"");
	fd = open(DEVICE, O_RDWR | O_CLOEXEC);
	if (fd < 0 && errno == ENXIO)
		return complain("no memory is reserved for the black box; boot with %s",
				"reserve_mem=96M:2M:csperf");
	if (fd < 0 && errno == EPERM)
		return complain("the black box needs CAP_SYS_RAWIO, and %s",
				"no lockdown for confidentiality");
	if (fd < 0 || ioctl(fd, CSPERF_BOX_STATUS, status))
		return complain(DEVICE ": %s", strerror(errno));
	return fd;
}

/* Of the running kernel; empty if it has none. */
static struct build_id kernel_build_id(void)
{
	static const u32 start[] = { 4, BUILD_ID_MAX, NT_GNU_BUILD_ID, 0x554e47 };
	int fd = open("/sys/kernel/notes", O_RDONLY | O_CLOEXEC);
	struct build_id id = {};
	u8 notes[4096];
	ssize_t len = fd < 0 ? 0 : read(fd, notes, sizeof(notes));
	const u8 *found = len > BUILD_ID_MAX ?
			  memmem(notes, len - BUILD_ID_MAX, start, sizeof(start)) : NULL;

	if (found) {
		id.len = BUILD_ID_MAX;
		memcpy(id.bytes, found + sizeof(start), id.len);
	}
	if (fd >= 0)
		close(fd);
	return id;
}

/* With KPTI, exceptions from user space pass through code that lies apart. */
static void note_symbol(struct csperf_box_start *start, u64 address, const char *name)
{
	if (!strcmp(name, "_stext\n"))
		start->text[0].start = address;
	else if (!strcmp(name, "_etext\n"))
		start->text[0].end = address;
	else if (!strcmp(name, "tramp_vectors\n"))
		start->text[1].start = address;
	else if (!strcmp(name, "tramp_exit\n"))
		start->text[1].end = (address | (TRAMPOLINE_SIZE - 1)) + 1;
}

/* The kernel keeps those of modules itself, and they come last. */
static struct buf read_symbols(struct csperf_box_start *start)
{
	const struct box_notes known = { kernel_build_id() };
	FILE *file = fopen("/proc/kallsyms", "re");
	struct buf notes = {};
	char *line = NULL;
	size_t room = 0;
	ssize_t len;

	buf_add(&notes, &known, sizeof(known));
	while (file && (len = getline(&line, &room, file)) > 0 && !strchr(line, '[')) {
		char *type;
		u64 address = strtoull(line, &type, 16);

		if (strlen(type) < strlen(" t x"))
			continue;
		note_symbol(start, address, type + strlen(" t "));
		if (strchr("tTwW", type[1]))
			buf_add(&notes, line, len);
	}
	if (!start->text[1].start || start->text[1].start < start->text[0].end)
		start->text[1] = (struct csperf_box_span){};
	free(line);
	if (file)
		fclose(file);
	return notes;
}

static u64 size_of(const char *text)
{
	static const char units[] = "BKMG";
	char *unit;
	u64 size = strtoull(text, &unit, 10);

	return *unit ? size << 10 * (strchr(units, *unit) - units) : size;
}

static int start(int fd, const struct options *options, u64 share)
{
	struct csperf_box_start request = { .ring_size = share, .force = options->force };
	struct buf notes = read_symbols(&request), packed = {};
	size_t room = ZSTD_compressBound(notes.len);
	int err = 0;

	buf_reserve(&packed, room);
	request.notes_size = ZSTD_compress(packed.data, room, notes.data, notes.len, 1);
	request.notes = (unsigned long)packed.data;
	if (!request.text[0].start || !request.text[0].end)
		err = complain("/proc/kallsyms hides the kernel's addresses; set %s",
			       "kernel.kptr_restrict to 1");
	else if (ioctl(fd, CSPERF_BOX_START, &request))
		err = complain("%s%s", *request.why ? request.why : strerror(errno),
			       errno != EEXIST ? "" :
			       "; run \"cstrace blackbox save\", or give --force to drop it");
	else if (*request.why)
		complain("warning: not every CPU is traced: %s", request.why);
	if (!err)
		complain("the black box traces %u CPU%s", request.nr_cpus,
			 request.nr_cpus == 1 ? "" : "s");
	free(packed.data);
	free(notes.data);
	return err;
}

/* The share that a CPU had, from a region that has passed its check. */
static u64 share_in(const struct box *box)
{
	u32 cpus = 0;

	for (u32 i = 0; i < box->header->nr_entries; i++)
		cpus += box_feeds(box, i, 0);
	return box->header->entries->ring.room / (cpus ?: 1);
}

/* Returns the share that a CPU had, or 0 on failure. @address is 0 for a copy in a file. */
static u64 save_from(int fd, const char *name, u64 size, u64 address, const char *folder)
{
	struct box box = { .size = size };
	u8 *bytes = size <= MAX_REGION ? checked(malloc(size + 1)) : NULL;
	u64 share = 0;

	box.bytes = bytes;
	if (!bytes || !file_read(fd, bytes, size, 0))
		complain("%s: %s", name, bytes ? strerror(errno) : "too large to be a region");
	else if (!box_check(&box, address) && !box_save(&box, folder))
		share = share_in(&box) ?: DEFAULT_SHARE;
	if (share)
		complain("wrote %s; next: cstrace last %s", folder, folder);
	free(bytes);
	return share;
}

static int save_copy(const char *path, const char *folder)
{
	u64 size, share;
	int fd = file_open_regular(path, &size);

	if (fd < 0)
		return complain("%s: %s", path, strerror(errno));
	share = save_from(fd, path, size, 0, folder);
	close(fd);
	return share ? 0 : -1;
}

static int tell_kernel(int fd, unsigned long request)
{
	return ioctl(fd, request) ? complain(DEVICE ": %s", strerror(errno)) : 0;
}

/* A black box that was on or frozen in this boot is on again afterwards. */
static int save(int fd, const struct csperf_box_status *status, const struct options *options,
		const char *folder)
{
	u64 share;

	if (tell_kernel(fd, CSPERF_BOX_FREEZE))
		return -1;
	share = save_from(fd, DEVICE, status->size, status->address, folder);
	if (!share || tell_kernel(fd, CSPERF_BOX_SAVED))
		return -1;
	return status->state == CSPERF_BOX_OFF ? 0 : start(fd, options, share);
}

static int print_status(int fd, const struct csperf_box_status *status)
{
	struct csperf_box_mark mark = {};
	bool waits = file_read(fd, &mark, sizeof(mark), 0) && mark.magic == CSPERF_BOX_MAGIC &&
		     !mark.saved && status->state != CSPERF_BOX_ON;

	printf("%s, with %llu MiB at %#llx%s\n", status->state == CSPERF_BOX_ON ? "on" :
	       status->state == CSPERF_BOX_OFF ? "off" : "frozen", status->size >> 20,
	       status->address, waits ? ", which hold trace that has not been saved" : "");
	return 0;
}

static bool is(const struct options *options, const char *action)
{
	return !strcmp(*options->command, action);
}

static int act(const struct options *options, const char *folder)
{
	u64 share = options->buffer ? size_of(options->buffer) : DEFAULT_SHARE;
	struct csperf_box_status status = {};
	int fd, err;

	if (options->command[1])
		return save_copy(options->command[1], folder);
	fd = open_device(&status);
	if (fd < 0)
		return -1;
	if (is(options, "start"))
		err = start(fd, options, share);
	else if (is(options, "save"))
		err = save(fd, &status, options, folder);
	else if (is(options, "stop"))
		err = tell_kernel(fd, CSPERF_BOX_STOP);
	else
		err = print_status(fd, &status);
	close(fd);
	return err;
}

/* The folder is root's alone, as the region is. It is left only if it has something. */
static int run_blackbox(struct options *options)
{
	const char *folder = options->output ?: DEFAULT_FOLDER;
	bool saves = is(options, "save");
	int err;

	if (saves && ((rmdir(folder) && errno != ENOENT) || mkdir(folder, 0700)))
		err = complain("%s: %s; name a new folder with -o", folder, strerror(errno));
	else
		err = act(options, folder);
	if (saves)
		rmdir(folder);
	return err ? EXIT_UNREADABLE : EXIT_SUCCESS;
}

static int vet(const struct options *options)
{
	char **words = options->command;

	if (!words || !(is(options, "start") || is(options, "stop") || is(options, "save") ||
			is(options, "status")))
		return complain("blackbox needs start, stop, save or status");
	words += 1 + (is(options, "save") && words[1]);
	if (*words)
		return complain("unexpected argument \"%s\"", *words);
	if ((options->force || options->buffer) && !is(options, "start"))
		return complain("--force and --buffer are for \"blackbox start\"");
	return options->output && !is(options, "save") ?
	       complain("--output is for \"blackbox save\"") : 0;
}

DEFINE_COMMAND(blackbox) = {
	.name = "blackbox",
	.rank = 77,
	.operands = "COMMAND",
	.summary = "keep the kernel's last trace over a crash and a warm reset",
	.details = "COMMAND is one of:\n"
		   "  start      trace the kernel on every CPU into reserved memory, 2M for each\n"
		   "             by default; with --force, even over trace that has not been saved\n"
		   "  save       write that trace to the new folder OUT, by default\n"
		   "             " DEFAULT_FOLDER "; \"save COPY\" reads a copy of the memory\n"
		   "  stop       end it, so that perf can trace again\n"
		   "  status     say whether it is on, and whether trace waits to be saved\n",
	.options = "buffer force output",
	.vet = vet,
	.run = run_blackbox,
};
