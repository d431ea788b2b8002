/* SPDX-License-Identifier: GPL-2.0-only */
/* The command line, and the help that describes it. */
#ifndef CSTRACE_OPTIONS_H
#define CSTRACE_OPTIONS_H

#include "report/command.h"

const struct command *options_parse(struct options *options, int argc, char **argv);
void options_free(struct options *options);

#endif
