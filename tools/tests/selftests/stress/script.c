// SPDX-License-Identifier: GPL-2.0-only
/*
 * stress record MODE[@SINK] STEP...
 *
 * Makes one recording across some steps, and prints what became of each loop.
 *
 *	CPU		run a loop on that CPU; the first is the event's, if it needs one
 *	sleep=MS
 *	create=FILE
 *	remove=FILE
 *	run=COMMAND	a shell command, on CPU 0, which must succeed
 */
#include <fcntl.h>

#include "recording.h"
#include "stress.h"

static void shell(const char *command)
{
	pid_t child = spawn();

	if (!child) {
		/* Keep the shell out of a CPU-wide recording of any other CPU. */
		move_to(0);
		execlp("bash", "bash", "-c", command, NULL);
		err(1, "bash");
	}
	reap(child, 0);
}

static void act(const char *step, const char *value)
{
	int ret = 0;

	if (!strcmp(step, "sleep"))
		ret = usleep(1000 * number(value));
	else if (!strcmp(step, "create"))
		ret = close(creat(value, 0644));
	else if (!strcmp(step, "remove"))
		ret = unlink(value);
	else if (!strcmp(step, "run"))
		shell(value);
	else
		errx(2, "there is no step '%s'", step);
	if (ret)
		err(1, "%s %s", step, value);
}

void command_record(char **args)
{
	/* Large enough for a sink to write straight into it. */
	struct recording recording = {
		.aux_pages = (1 << 20) / getpagesize(), .cpu = (int)number(args[1])
	};
	unsigned int loops = 0;
	int ret;

	recording.mode = mode_named(strsep(args, "@"));
	recording.sink = args[0];
	move_to(recording.cpu);
	ret = recording_start(&recording);
	if (ret) {
		printf("refused %s\n", strerrorname_np(-ret));
		return;
	}

	while (*++args) {
		char *value = *args;
		const char *step = strsep(&value, "=");

		if (value)
			act(step, value);
		else if (loops < LOOPS_PER_OWNER && move_to((int)number(step)))
			recording_loop(&recording, loops++);
		else
			errx(1, "cannot run loop %u on CPU %s", loops + 1, step);
	}
	recording_finish(&recording);
	recording_print(&recording, stdout);
}
