// SPDX-License-Identifier: GPL-2.0-only
/* cstrace reads CoreSight trace, and turns it into answers. */
#include "options.h"

int main(int argc, char **argv)
{
	struct options options;
	const struct command *command = options_parse(&options, argc, argv);
	int status = command ? command_run(command, &options) : EXIT_UNREADABLE;

	debug_files_forget(command);
	options_free(&options);
	return status;
}
