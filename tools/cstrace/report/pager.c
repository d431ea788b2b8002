// SPDX-License-Identifier: GPL-2.0-only
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

#include "report/pager.h"

/* NULL if the user wants none. */
static FILE *start_pager(void)
{
	const char *command;

	/* Pass colours on, and leave at once if all fits on the screen. */
	setenv("LESS", "FRX", 0);
	command = getenv("CSTRACE_PAGER") ?: getenv("PAGER") ?:
		  "command -v less >/dev/null && exec less; exec cat";
	return *command ? popen(command, "we") : NULL;
}

struct pager pager_open(const struct options *options)
{
	bool on_terminal = isatty(fileno(options->out));
	const char *no_colour = getenv("NO_COLOR");
	struct pager pager = { .out = options->out };
	FILE *pipe;

	if (options->colour && strcmp(options->colour, "auto") != 0)
		pager.colours = !strcmp(options->colour, "always");
	else
		pager.colours = on_terminal && !(no_colour && *no_colour) &&
				strcmp(getenv("TERM") ?: "dumb", "dumb") != 0;
	pipe = on_terminal && !options->no_pager ? start_pager() : NULL;
	if (pipe) {
		signal(SIGPIPE, SIG_IGN);
		pager.out = pipe;
		pager.is_pipe = true;
	}
	return pager;
}

void pager_close(struct pager *pager)
{
	if (pager->is_pipe)
		pclose(pager->out);
}
