/* SPDX-License-Identifier: GPL-2.0-only */
/* What a command is, and what it is given. A file adds one with DEFINE_COMMAND(). */
#ifndef CSTRACE_COMMAND_H
#define CSTRACE_COMMAND_H

#include <stdio.h>

#include "decoder.h"

struct options {
	const char **files;	/* the recordings; one that is NULL is yet to be made */
	size_t nr_files;
	char **command;		/* to be run, or NULL */
	const char *symfs, *buildid_dir, *output, *root, *format, *trigger, *buffer;
	struct number_list attach;	/* the processes to be traced */
	bool all, kernel, no_loss;
	unsigned int strobe;	/* trace one window in so many, or 0 for all */
	double duration, slower_than;	/* in seconds, or 0 */
	struct live *(*record)(const struct options *options);	/* makes that recording */
	const struct command *chosen;
	const struct excerpt *excerpt;	/* for a timeline, in place of the trace */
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

#define LIVE_OPTIONS		"pid all duration kernel no-loss strobe buffer"
#define FILE_OPTIONS		"input symfs buildid-dir debug-file jobs output"
#define READING_OPTIONS		LIVE_OPTIONS " " FILE_OPTIONS
#define SELECTING_OPTIONS	READING_OPTIONS " tid cpu time timestamp-hz symbol object"

/**
 * struct command - a command; it has one of the three functions
 * @name: what the user types
 * @rank: its place in the help
 * @operands: what follows the options, for the help
 * @summary: half a line
 * @details: whole lines, for its own help
 * @options: the long names of those that it takes
 * @wants_ending: if it records, only the trace that leads up to an end or a crash
 * @follows_daemons: it records on when a command has ended, if that has left processes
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
	bool wants_ending, follows_daemons;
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

static inline bool is_live(const struct options *options)
{
	return options->command || options->attach.nr || options->all;
}

const struct command *command_next(const struct command *previous);
const struct command *command_find(const char *name);
int command_run(const struct command *command, struct options *options);

struct decoder *report_open(const char *file, const struct options *options);
void report_close(struct decoder **decoders, size_t nr);
int report_nothing(struct decoder *decoder, const struct options *options);
int output_open(struct options *options);
int output_close(struct options *options, int status);

#endif
