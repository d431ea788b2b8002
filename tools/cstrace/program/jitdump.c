// SPDX-License-Identifier: GPL-2.0-only
/*
 * The dump is the image, with a symbol and a mapping for each function. Its
 * clock is not perf's, so nothing tells when an address was used again.
 */
#include <fnmatch.h>

#include "program/jitdump.h"

#define MAGIC		0x4a695444

enum { CODE_LOAD, CODE_MOVE };

struct dump_header {
	u32 magic, version, size, machine, unused, pid;
	u64 time, flags;
};

struct entry {
	u32 type, size;
	u64 time;
};

/* The name and the code follow. */
struct load {
	struct entry entry;
	u32 pid, tid;
	u64 vma, address, size, index;
};

struct move {
	struct entry entry;
	u32 pid, tid;
	u64 vma, from, to, size, index;
};

struct dump {
	struct image *image;
	struct space *functions;
	struct table code;	/* the extent of each function in the file, by index */
};

struct code_extent {
	u64 offset, size;
};

bool is_jitdump(const char *path)
{
	return !fnmatch("jit-[0-9]*.dump", basename(path), 0);
}

static void place(struct dump *dump, const struct code_extent *code, u64 address)
{
	if (address + code->size > address)
		space_add(dump->functions, &(struct mapping){
			.start = address,
			.end = address + code->size,
			.bias = address - code->offset,
			.image = dump->image,
		});
}

static void take_load(struct dump *dump, u64 at, u64 end)
{
	struct symbols *symbols = &dump->image->symbols;
	const u8 *name = dump->image->bytes + at + sizeof(struct load), *nul;
	struct code_extent *code;
	struct symbol *symbol;
	struct load load;
	u64 offset;

	memcpy(&load, dump->image->bytes + at, sizeof(load));
	nul = memchr(name, 0, end - at - sizeof(load));
	offset = nul ? (u64)(nul + 1 - dump->image->bytes) : end;
	if (!load.size || load.size > end - offset)
		return;
	code = table_obtain(&dump->code, load.index, 0, sizeof(*code));
	*code = (struct code_extent){ offset, load.size };
	place(dump, code, load.address);

	symbols->list = grow(symbols->list, symbols->nr, sizeof(*symbol));
	symbol = &symbols->list[symbols->nr++];
	*symbol = (struct symbol){
		.start = offset,
		.end = offset + load.size,
		.name = format("%s", (const char *)name),
		.sized = true,
	};
	make_printable(symbol->name);
}

static void take_move(struct dump *dump, u64 at)
{
	const struct code_extent *code;
	struct move move;

	memcpy(&move, dump->image->bytes + at, sizeof(move));
	code = table_find(&dump->code, move.index, 0);
	if (code)
		place(dump, code, move.to);
}

/* A runtime that was killed leaves its last entry unfinished. Code that is not read is a gap. */
static void take_entries(struct dump *dump, u64 at)
{
	const struct image *image = dump->image;
	struct entry entry;

	for (; at + sizeof(entry) <= image->size; at += entry.size) {
		memcpy(&entry, image->bytes + at, sizeof(entry));
		if (entry.size < sizeof(entry) || entry.size > image->size - at)
			break;
		if (entry.type == CODE_LOAD && entry.size >= sizeof(struct load))
			take_load(dump, at, at + entry.size);
		else if (entry.type == CODE_MOVE && entry.size >= sizeof(struct move))
			take_move(dump, at);
	}
}

/* Fill @functions from the file at @path. If it is of no use, @image->problem says why. */
void jitdump_read(struct image *image, const char *path, struct space *functions)
{
	struct dump dump = { .image = image, .functions = functions };
	struct dump_header header = {};

	if (!image_load_bare(image, path))
		return;
	memcpy(&header, image->bytes, min_u64(image->size, sizeof(header)));
	if (header.magic != MAGIC || header.machine != EM_AARCH64 || header.size < sizeof(header))
		image_refuse(image, "not an arm64 jitdump file");
	else
		take_entries(&dump, header.size);
	table_free(&dump.code);
	space_index(functions);
}
