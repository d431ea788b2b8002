// SPDX-License-Identifier: GPL-2.0-only
/* The file that GCC's -fauto-profile reads: version 2 for GCC 12 to 15, and 3 from GCC 16. */
#include <endian.h>
#include <stdlib.h>

#include "report/export/export.h"
#include "report/export/instances.h"

#define MAGIC		0x67636461
#define TAG_SUMMARY	0xa8000000
#define TAG_NAMES	0xaa000000
#define TAG_FUNCTIONS	0xac000000
#define TAG_MODULES	0xae000000
#define CALL_TARGETS	7		/* the kind of a histogram */
#define NO_FILE		0xffffffff
#define MILLION		1000000

struct summary {
	u64 *counts;
	size_t nr;
	u64 total, most_entries;
};

static void put32(struct buf *buf, u32 value)
{
	value = htole32(value);
	buf_add(buf, &value, sizeof(value));
}

static void put64(struct buf *buf, u64 value)
{
	put32(buf, value);
	put32(buf, value >> 32);
}

static void put_text(struct buf *buf, const char *text)
{
	put32(buf, strlen(text) + 1);
	buf_add(buf, text, strlen(text) + 1);
}

/* Empties @content. */
static void put_section(struct buf *buf, u32 tag, struct buf *content)
{
	put32(buf, tag);
	put32(buf, content->len);
	buf_add(buf, content->data, content->len);
	content->len = 0;
}

static void put_position(struct buf *buf, const struct position *position)
{
	struct call_target *targets = table_sorted(&position->targets, sizeof(*targets), by_u64);

	put32(buf, position->offset);
	put32(buf, position->targets.used);
	put64(buf, position->count);
	for (size_t i = 0; i < position->targets.used; i++) {
		put32(buf, CALL_TARGETS);
		put64(buf, targets[i].name);
		put64(buf, targets[i].count);
	}
	free(targets);
}

static void put_instance(struct buf *buf, const struct instance *instance, struct summary *summary)
{
	struct position *positions = table_sorted(&instance->positions, sizeof(*positions), by_u64);
	struct instance *inlined = table_sorted(&instance->inlined, sizeof(*inlined), by_u64);

	put32(buf, instance->key);
	put32(buf, instance->positions.used);
	put32(buf, instance->inlined.used);
	for (size_t i = 0; i < instance->positions.used; i++) {
		put_position(buf, &positions[i]);
		*APPEND(summary->counts, summary->nr) = positions[i].count;
		summary->total += positions[i].count;
	}
	for (size_t i = 0; i < instance->inlined.used; i++) {
		put32(buf, inlined[i].key >> 32);
		put_instance(buf, &inlined[i], summary);
	}
	free(inlined);
	free(positions);
}

static void put_functions(struct buf *buf, const struct table *table, unsigned int version,
			  struct summary *summary)
{
	struct instance *functions = table_sorted(table, sizeof(*functions), by_u64);

	put32(buf, table->used);
	for (size_t i = 0; i < table->used; i++) {
		put64(buf, functions[i].entries);
		if (version >= 3)
			put64(buf, 0);	/* the time of its first call is not known */
		put_instance(buf, &functions[i], summary);
		summary->most_entries = max_u64(summary->most_entries, functions[i].entries);
	}
	free(functions);
}

/* Name 0 must be empty. No file is listed, so a name stands for all functions that have it. */
static void put_names(struct buf *buf, const struct table *table, unsigned int version)
{
	struct profile_name *names = table_sorted(table, sizeof(*names), by_u64);

	if (version >= 3)
		put32(buf, 0);
	put32(buf, table->used + 1);
	for (size_t i = 0; i <= table->used; i++) {
		put_text(buf, i ? names[i - 1].text : "");
		if (version >= 3)
			put32(buf, NO_FILE);
	}
	free(names);
}

/* For some shares of the total: how many of the highest counts reach it, and the least of them. */
static void put_summary(struct buf *buf, struct summary *summary, size_t nr_functions)
{
	static const u32 millionths[] = {
		10000, 100000, 200000, 300000, 400000, 500000, 600000, 700000, 800000, 900000,
		950000, 990000, 999000, 999900, 999990, 999999,
	};
	u64 sum = 0, least = 0;
	size_t taken = 0;

	sort(summary->counts, summary->nr, sizeof(u64), by_u64);
	put32(buf, TAG_SUMMARY);
	put64(buf, summary->total);
	put64(buf, summary->nr ? summary->counts[summary->nr - 1] : 0);
	put64(buf, summary->most_entries);
	put64(buf, summary->nr);
	put64(buf, nr_functions);
	put64(buf, ARRAY_SIZE(millionths));
	for (size_t i = 0; i < ARRAY_SIZE(millionths); i++) {
		while (taken < summary->nr &&
		       (double)sum < (double)summary->total * millionths[i] / MILLION) {
			least = summary->counts[summary->nr - ++taken];
			sum += least;
		}
		put32(buf, millionths[i]);
		put64(buf, least);
		put64(buf, taken);
	}
}

static void write_gcc(FILE *out, const struct object *object)
{
	unsigned int version = object->options->gcov_version ?: 2;
	struct buf file = {}, names = {}, functions = {};
	struct summary summary = {};
	struct instances instances;

	instances_find(&instances, object);
	put_names(&names, &instances.names, version);
	put_functions(&functions, &instances.root.inlined, version, &summary);

	put32(&file, MAGIC);
	put32(&file, version);
	put32(&file, 0);
	if (version >= 3)
		put_summary(&file, &summary, instances.root.inlined.used);
	put_section(&file, TAG_NAMES, &names);
	put_section(&file, TAG_FUNCTIONS, &functions);
	put32(&file, TAG_MODULES);
	put32(&file, 0);
	put32(&file, 0);
	if (instances.root.inlined.used)
		fwrite(file.data, 1, file.len, out);

	instances_free(&instances);
	free(summary.counts);
	free(functions.data);
	free(names.data);
	free(file.data);
}

DEFINE_FORMAT(gcc) = {
	.name = "gcc",
	.needs_object = true,
	.needs_lines = true,
	.write_object = write_gcc,
};
