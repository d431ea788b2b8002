/* SPDX-License-Identifier: GPL-2.0-only */
/* Long output for a person: colour and a pager on a terminal, as git has them. */
#ifndef CSTRACE_PAGER_H
#define CSTRACE_PAGER_H

#include "report/command.h"

struct pager {
	FILE *out;
	bool is_pipe, colours;
};

struct pager pager_open(const struct options *options);
void pager_close(struct pager *pager);

/* @colour is the parameter of an SGR sequence, such as "31"; "" is the terminal's own. */
static inline void pager_colour(const struct pager *pager, const char *colour)
{
	if (pager->colours)
		fprintf(pager->out, "\033[%sm", colour);
}

#endif
