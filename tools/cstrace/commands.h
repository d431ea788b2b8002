/* SPDX-License-Identifier: GPL-2.0-only */
/* The commands. Each returns the program's exit status. */
#ifndef CSTRACE_COMMANDS_H
#define CSTRACE_COMMANDS_H

#include <stdio.h>

#include "input/recording.h"

struct options {
	const char *file, *symfs, *buildid_dir, *output, *root;
	unsigned int jobs;
	bool csv, dot;
	FILE *out;
};

int run_check(struct recording *rec, const struct options *options);
int run_profile(struct recording *rec, const struct options *options);
int run_branches(struct recording *rec, const struct options *options);
int run_timeline(struct recording *rec, const struct options *options);
int run_topology(const struct options *options);
int run_doctor(const struct options *options);

/* For a command whose result is still of use if trace is missing. */
static inline int warn_of_gaps(u64 gaps)
{
	if (gaps)
		complain("warning: the trace has %llu gap%s; \"cstrace check\" gives the causes",
			 gaps, gaps == 1 ? "" : "s");
	return EXIT_WHOLE;
}

#endif
