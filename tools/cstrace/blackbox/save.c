// SPDX-License-Identifier: GPL-2.0-only
/* The folder that "cstrace blackbox save" writes, laid out as by "perf record --kcore". */
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zstd.h>

#include "blackbox/region.h"
#include "decoder.h"
#include "file.h"

#define MAX_NOTES	BIT(28)

static void add_items(struct buf *buf, const struct box *box, enum csperf_box_item_type type)
{
	for (const struct csperf_box_item *item = NULL; (item = box_next(box, item, type));)
		buf_add(buf, box_item_bytes(item), item->size);
}

/* Empty on failure. */
static struct buf unpack_notes(const struct box *box)
{
	struct buf packed = {}, notes = {};
	u64 size;

	add_items(&packed, box, CSPERF_BOX_NOTES);
	size = ZSTD_getFrameContentSize(packed.data, packed.len);
	if (size >= sizeof(struct box_notes) && size < MAX_NOTES &&
	    ZSTD_decompress(buf_reserve(&notes, size), size, packed.data, packed.len) == size)
		notes.len = size;
	free(packed.data);
	return notes;
}

/* An ELF core file, with a segment for each run of code. */
static struct buf make_kcore(const struct box *box)
{
	const struct csperf_box_item *item = NULL;
	Elf64_Ehdr header = {
		.e_ident = {
			ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64, ELFDATA2LSB, EV_CURRENT
		},
		.e_type = ET_CORE,
		.e_machine = EM_AARCH64,
		.e_version = EV_CURRENT,
		.e_ehsize = sizeof(header),
		.e_phentsize = sizeof(Elf64_Phdr),
	};
	Elf64_Phdr *segments = NULL, *last = NULL;
	struct buf core = {};
	size_t nr = 0;

	buf_add(&core, &header, sizeof(header));
	for (u64 owner = 0; (item = box_next(box, item, CSPERF_BOX_CODE)); owner = item->owner) {
		if (!last || owner != item->owner ||
		    last->p_vaddr + last->p_memsz != item->address) {
			last = APPEND(segments, nr);
			*last = (Elf64_Phdr){
				.p_type = PT_LOAD,
				.p_flags = PF_R | PF_X,
				.p_offset = core.len,
				.p_vaddr = item->address,
			};
		}
		last->p_filesz += item->size;
		last->p_memsz += item->size;
		buf_add(&core, box_item_bytes(item), item->size);
	}
	buf_add(&core, &(u64){ 0 }, -core.len % sizeof(u64));
	header.e_phoff = core.len;
	header.e_phnum = nr;
	buf_add(&core, segments, nr * sizeof(*segments));
	memcpy(core.data, &header, sizeof(header));
	free(segments);
	return core;
}

/* Frees @text. */
static void add_text(struct buf *buf, char *text)
{
	buf_add(buf, text, strlen(text));
	free(text);
}

static struct buf list_modules(const struct box *box)
{
	const struct csperf_box_item *item = NULL;
	struct buf list = {};

	while ((item = box_next(box, item, CSPERF_BOX_OBJECT))) {
		const struct csperf_box_object *module = box_item_bytes(item);

		add_text(&list, format("%.*s %llu 0 - Live %#llx\n", (int)sizeof(module->name),
				       module->name, module->size, item->address));
	}
	return list;
}

static struct buf tell_ending(const struct csperf_box_header *header)
{
	static const char * const words[] = {
		[CSPERF_BOX_RUNNING] = ENDING_HANG, [CSPERF_BOX_CRASH] = ENDING_CRASH,
		[CSPERF_BOX_RESTART] = ENDING_RESTART, [CSPERF_BOX_REQUEST] = ENDING_REQUEST,
	};
	char *message = format("%.*s", (int)sizeof(header->message), header->message);
	struct buf line = {};

	message[strcspn(message, "\n")] = '\0';
	add_text(&line, format("%s %u %s\n", words[header->cause % ARRAY_SIZE(words)], header->cpu,
			       message));
	free(message);
	return line;
}

/* Frees the data. The file is on the disk on return, as the region may be reused then. */
static int save(const char *folder, const char *name, struct buf buf)
{
	char *path = format("%s/%s", folder, name);
	int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600), err = 0;

	if (fd < 0 || !file_write(fd, buf.data, buf.len) || fsync(fd))
		err = complain("%s: %s", path, strerror(errno));
	if (fd >= 0)
		close(fd);
	free(buf.data);
	free(path);
	return err;
}

static void warn_of_ring(const struct box *box, u32 cpu, const struct box_trace *trace)
{
	const struct csperf_box_entry *entries = box->header->entries;
	u32 flags = entries[entries[cpu].cpu.ring].ring.flags;

	if (flags & CSPERF_BOX_FAILED)
		complain("warning: CPU %u has no trace, as its sink has failed", cpu);
	else if (!trace->parts[0].len && !trace->parts[1].len)
		complain("warning: CPU %u has no trace that its timestamps can put in order", cpu);
	else if (box->header->cause != CSPERF_BOX_RUNNING && !(flags & CSPERF_BOX_STOPPED))
		complain("warning: CPU %u had interrupts off, and traced on after the freeze", cpu);
}

/* Empty if there is no trace. */
static struct buf make_perf_data(const struct box *box, const struct build_id *kernel)
{
	u32 nr = box->header->nr_entries;
	struct box_trace *traces = zalloc(nr * sizeof(*traces));
	struct buf data = {};
	u64 bytes = 0;

	for (u32 i = 0; i < nr; i++) {
		traces[i] = box_unroll(box, i);
		bytes += traces[i].parts[0].len + traces[i].parts[1].len;
	}
	for (u32 i = 0; i < nr; i++)
		if (box->header->entries[i].cpu.trace_id)
			warn_of_ring(box, i, &traces[box->header->entries[i].cpu.ring]);
	if (bytes)
		data = box_make_perf_data(box, traces, kernel);
	for (u32 i = 0; i < nr; i++) {
		free(traces[i].parts[0].data);
		free(traces[i].parts[1].data);
	}
	free(traces);
	return data;
}

static int save_files(const struct box *box, const char *folder, const struct buf *notes)
{
	struct buf kallsyms = {}, log = {};
	struct box_notes known;
	struct buf data;
	char *code;

	memcpy(&known, notes->data, sizeof(known));
	data = make_perf_data(box, &known.kernel);
	if (!data.len)
		return complain("the black box holds no trace that can be decoded");
	/* If this fails, so does saving a file there. */
	code = format("%s/kcore_dir", folder);
	mkdir(code, 0700);
	free(code);
	if (save(folder, "data", data) || save(folder, "kcore_dir/kcore", make_kcore(box)) ||
	    save(folder, "kcore_dir/modules", list_modules(box)))
		return -1;

	buf_add(&kallsyms, notes->data + sizeof(known), notes->len - sizeof(known));
	add_items(&kallsyms, box, CSPERF_BOX_SYMBOLS);
	if (save(folder, "kcore_dir/kallsyms", kallsyms))
		return -1;
	add_items(&log, box, CSPERF_BOX_LOG);
	return (log.len && save(folder, "dmesg", log)) ||
	       save(folder, FOLDER_ENDING, tell_ending(box->header)) ? -1 : 0;
}

/* @box must have passed its check, and @folder be empty. On failure the cause has been printed. */
int box_save(const struct box *box, const char *folder)
{
	struct buf notes = unpack_notes(box);
	int err;

	if (notes.len && box_next(box, NULL, CSPERF_BOX_CODE))
		err = save_files(box, folder, &notes);
	else
		err = complain("the black box lacks the kernel's code or symbols");
	free(notes.data);
	return err;
}
