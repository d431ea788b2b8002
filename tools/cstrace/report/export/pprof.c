// SPDX-License-Identifier: GPL-2.0-only
/* pprof's profile.proto. A function is one location, and both have the function's number. */
#include <stdlib.h>

#include "program/lines.h"
#include "report/export/export.h"
#include "report/protobuf.h"

/* The fields that are used, one message on a line. */
enum {
	PROFILE_TYPE = 1, PROFILE_SAMPLE, PROFILE_MAPPING, PROFILE_LOCATION, PROFILE_FUNCTION,
	PROFILE_STRING,
	TYPE_NAME = 1, TYPE_UNIT,
	SAMPLE_LOCATIONS = 1, SAMPLE_VALUE,
	MAPPING_ID = 1, MAPPING_FILE = 5, MAPPING_HAS_FUNCTIONS = 7,
	LOCATION_ID = 1, LOCATION_MAPPING, LOCATION_LINE = 4,
	LINE_FUNCTION = 1, LINE_NUMBER,
	FUNCTION_ID = 1, FUNCTION_NAME, FUNCTION_SYSTEM_NAME, FUNCTION_FILE,
};

struct pprof {
	struct buf message, strings;
	u64 nr_strings;
	const char **objects;	/* by their mapping's number, less one */
	size_t nr_objects;
	bool *described;	/* by function */
};

static void add_string(struct pprof *pprof, unsigned int field, const char *text)
{
	pb_string(&pprof->strings, PROFILE_STRING, text);
	pb_number(&pprof->message, field, pprof->nr_strings++);
}

static size_t mapping_for(struct pprof *pprof, const char *object)
{
	struct buf *message = &pprof->message;
	size_t mapping;

	for (size_t i = 0; i < pprof->nr_objects; i++)
		if (!strcmp(pprof->objects[i], object))
			return i + 1;
	pprof->objects = (const char **)grow((void *)pprof->objects, pprof->nr_objects,
					     sizeof(object));
	pprof->objects[pprof->nr_objects++] = object;
	mapping = pb_open(message, PROFILE_MAPPING);
	pb_number(message, MAPPING_ID, pprof->nr_objects);
	add_string(pprof, MAPPING_FILE, object);
	pb_number(message, MAPPING_HAS_FUNCTIONS, true);
	pb_close(message, mapping);
	return pprof->nr_objects;
}

static void describe(struct pprof *pprof, const struct function *function)
{
	const struct symbol *symbol = function->symbol;
	const struct origin *origin = origin_of(function->image, symbol ? symbol->start : 0);
	const struct source_frame *source = &origin->frames[origin->nr - 1];
	size_t mapping = mapping_for(pprof, function->object), outer, inner;
	struct buf *message = &pprof->message;

	outer = pb_open(message, PROFILE_FUNCTION);
	pb_number(message, FUNCTION_ID, function->number);
	add_string(pprof, FUNCTION_NAME, function->name);
	if (symbol)
		add_string(pprof, FUNCTION_SYSTEM_NAME, symbol->name);
	if (source->file)
		add_string(pprof, FUNCTION_FILE, source->file);
	pb_close(message, outer);

	outer = pb_open(message, PROFILE_LOCATION);
	pb_number(message, LOCATION_ID, function->number);
	pb_number(message, LOCATION_MAPPING, mapping);
	inner = pb_open(message, LOCATION_LINE);
	pb_number(message, LINE_FUNCTION, function->number);
	pb_number(message, LINE_NUMBER, source->line);
	pb_close(message, inner);
	pb_close(message, outer);
}

static void add_sample(struct buf *message, const struct calltree *tree, u32 leaf)
{
	size_t sample = pb_open(message, PROFILE_SAMPLE);
	size_t locations = pb_open(message, SAMPLE_LOCATIONS);

	for (u32 at = leaf; at; at = tree->nodes[at].parent)
		pb_varint(message, tree->nodes[at].function->number);
	pb_close(message, locations);
	pb_number(message, SAMPLE_VALUE, tree->nodes[leaf].instructions);
	pb_close(message, sample);
}

static void flush(FILE *out, struct buf *buf)
{
	fwrite(buf->data, 1, buf->len, out);
	buf->len = 0;
}

static void write_pprof(FILE *out, const struct calltree *tree)
{
	struct pprof pprof = { .nr_strings = 1, .described = zalloc(functions_count() + 1) };
	size_t type = pb_open(&pprof.message, PROFILE_TYPE);

	pb_string(&pprof.strings, PROFILE_STRING, "");
	add_string(&pprof, TYPE_NAME, "instructions");
	add_string(&pprof, TYPE_UNIT, "count");
	pb_close(&pprof.message, type);
	flush(out, &pprof.message);
	for (u32 at = 1; at < tree->nr; at++) {
		const struct function *function = tree->nodes[at].function;

		if (!pprof.described[function->number])
			describe(&pprof, function);
		pprof.described[function->number] = true;
		if (tree->nodes[at].instructions)
			add_sample(&pprof.message, tree, at);
		flush(out, &pprof.message);
	}
	flush(out, &pprof.strings);
	free(pprof.described);
	free((void *)pprof.objects);
	free(pprof.strings.data);
	free(pprof.message.data);
}

DEFINE_FORMAT(pprof) = { .name = "pprof", .write_stacks = write_pprof };
