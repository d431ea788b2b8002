/* SPDX-License-Identifier: GPL-2.0-only */
/* What a command is, and what it is given. A file adds one with DEFINE_COMMAND(). */
#ifndef CSTRACE_COMMAND_H
#define CSTRACE_COMMAND_H

#include <stdio.h>

#include "decoder.h"

struct options {
	const char **files;	/* the recordings; at least one */
	size_t nr_files;
	char **command;		/* to be run, or NULL */
	const char *symfs, *buildid_dir, *output, *root, *format, *trigger, *buffer;
	unsigned int jobs;
	unsigned int count;	/* of what -n counts, or 0 */
	unsigned int gcov_version;	/* or 0 */
	bool force;
	double timestamp_hz;	/* or 0 */
	enum weight by;
	const char *colour;
	bool no_pager;
	bool csv, json, dot, inclusive, real_time;
	struct selection selection;
	FILE *out;
};

#define READING_OPTIONS		"input symfs buildid-dir debug-file jobs output"
#define SELECTING_OPTIONS	READING_OPTIONS " tid pid cpu time timestamp-hz symbol object"

/**
 * struct command - a command; it has one of the three functions
 * @name: what the user types
 * @rank: its place in the help
 * @operands: what follows the options, for the help
 * @summary: half a line
 * @details: whole lines, for its own help
 * @options: the long names of those that it takes
 * @vet: refuse the options before any file is touched; optional
 * @read: report on one recording, to @options->out
 * @inspect: report on this machine, likewise
 * @run: open its own recordings and output
 *
 * The functions return the program's exit status.
 */
struct command {
	const char *name;
	unsigned int rank;
	const char *operands, *summary, *details, *options;
	int (*vet)(const struct options *options);
	int (*read)(struct decoder *decoder, const struct options *options);
	int (*inspect)(const struct options *options);
	int (*run)(struct options *options);
};

/* The linker gathers a pointer to each object of a kind into one array. */
#define REGISTER(list, object) \
	static const void * const object##_entry __attribute__((__used__, __section__(#list))) = \
		&(object)

#define DEFINE_COMMAND(id)				\
	static const struct command id##_command;	\
	REGISTER(commands, id##_command);		\
	static const struct command id##_command

const struct command *command_next(const struct command *previous);
const struct command *command_find(const char *name);
int command_run(const struct command *command, struct options *options);

struct decoder *report_open(const char *file, const struct options *options);
void report_close(struct decoder **decoders, size_t nr);
int report_nothing(struct decoder *decoder, const struct options *options);
int output_open(struct options *options);
int output_close(struct options *options, int status);

#endif
