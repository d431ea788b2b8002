// SPDX-License-Identifier: GPL-2.0-only
/* cstrace reads CoreSight trace, and turns it into answers. */
#include "machine/recorder.h"
#include "options.h"

int main(int argc, char **argv)
{
	struct options options;
	const struct command *command = options_parse(&options, argc, argv);
	int status = EXIT_UNREADABLE;

	options.record = recorder_start;
	options.chosen = command;
	if (command)
		status = recorder_finish(command_run(command, &options));
	debug_files_forget(command);
	options_free(&options);
	return status;
}
