// SPDX-License-Identifier: GPL-2.0-only
/* Finding a command, and running it between the opening and closing of its files. */
#include <errno.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "report/command.h"

/* The ends of the array that the linker has made. */
extern const struct command * const __start_commands[], * const __stop_commands[];

/* Walk the commands by rank, from @previous == NULL. */
const struct command *command_next(const struct command *previous)
{
	const struct command *next = NULL;

	for (const struct command * const *each = __start_commands; each < __stop_commands; each++)
		if ((!previous || (*each)->rank > previous->rank) &&
		    (!next || (*each)->rank < next->rank))
			next = *each;
	return next;
}

const struct command *command_find(const char *name)
{
	const struct command *command = NULL;

	while ((command = command_next(command)))
		if (!strcmp(command->name, name))
			return command;
	complain("there is no command \"%s\"; try --help", name);
	return NULL;
}

/* Open a recording that suits the options. NULL on failure, whose cause has been printed. */
struct decoder *report_open(const char *file, const struct options *options)
{
	struct decoder_settings settings = {
		.symfs = options->symfs,
		.buildid_dir = options->buildid_dir,
		.jobs = options->jobs,
		.timestamp_hz = options->timestamp_hz,
		.by = options->by,
		.live = file ? NULL : options->record(options),
		.selection = &options->selection,
	};
	const char *problem = NULL;
	struct decoder *decoder;
	enum clock_unit unit;

	if (!file && !settings.live)
		return NULL;
	file = file ?: settings.live->name;
	decoder = decoder_open(file, &settings);
	if (!decoder)
		return NULL;
	unit = decoder_clock(decoder)->unit;
	if ((options->selection.by_time || options->real_time || options->by == BY_TIME) &&
	    unit == UNIT_INSTRUCTIONS)
		problem = "has no timestamps; record with -e cs_etm/timestamp/";
	else if (options->by == BY_CYCLES && !decoder_has_cycles(decoder))
		problem = "has no cycle counts; record with -e cs_etm/cycacc/";
	else if (options->real_time && unit == UNIT_TICKS)
		problem = "does not tell how fast its timestamps count; give --timestamp-hz";
	if (!problem)
		return decoder;
	decoder_close(decoder);
	complain("%s: %s", file, problem);
	return NULL;
}

/* Names and lines point into the images of all open recordings, so they close together. */
void report_close(struct decoder **decoders, size_t nr)
{
	names_forget();
	lines_forget();
	functions_forget();
	for (size_t i = 0; i < nr; i++)
		decoder_close(decoders[i]);
}

/* Say why a report is empty, once the recording has been read. Returns the exit status. */
int report_nothing(struct decoder *decoder, const struct options *options)
{
	const struct selection *selection = &options->selection;

	if (selects_code(selection) &&
	    names_vet(decoder_images(decoder), selection->symbol, selection->object))
		return EXIT_UNREADABLE;
	if (selection->symbol && !selects_trace(selection))
		complain("%s did not run; \"cstrace profile\" lists what did", selection->symbol);
	else if (selects_trace(selection) || selects_code(selection))
		complain("warning: nothing that ran is selected");
	return EXIT_WHOLE;
}

static bool is_file(const char *path, const struct stat *wanted)
{
	struct stat st;

	return path && !(strcmp(path, "-") ? stat(path, &st) : fstat(STDIN_FILENO, &st)) &&
	       st.st_dev == wanted->st_dev && st.st_ino == wanted->st_ino;
}

static const char *overwritten_by(const struct options *options)
{
	bool found = false;
	struct stat out;

	if (stat(options->output, &out) || !S_ISREG(out.st_mode))
		return NULL;
	for (size_t i = 0; i < options->nr_files && options->files[i] && !found; i++) {
		char *within = format("%s/data", options->files[i]);
		char *recorded = format("%s/" FOLDER_RECORDING, options->files[i]);

		found = is_file(options->files[i], &out) || is_file(within, &out) ||
			is_file(recorded, &out);
		free(within);
		free(recorded);
	}
	if (found)
		return "recording";
	return is_file(options->selection.object, &out) ? "object" : NULL;
}

/* To be called late, so that a command that cannot start leaves an old output alone. */
int output_open(struct options *options)
{
	const char *victim;

	options->out = stdout;
	if (!options->output || !strcmp(options->output, "-"))
		return 0;
	victim = overwritten_by(options);
	if (victim)
		return complain("%s: the output would overwrite the %s", options->output, victim);
	options->out = fopen(options->output, "we");
	return options->out ? 0 : complain("%s: %s", options->output, strerror(errno));
}

/* Returns @status, unless the output is not all there. */
int output_close(struct options *options, int status)
{
	bool failed = ferror(options->out);

	/* A write that failed earlier, perhaps on another thread, has left no errno: repeat it. */
	errno = EIO;
	if (failed)
		fputc('\n', options->out);
	if (!fclose(options->out) && !failed)
		return status;
	complain("cannot write the output: %s", strerror(errno));
	return EXIT_UNREADABLE;
}

int command_run(const struct command *command, struct options *options)
{
	int status = EXIT_UNREADABLE;
	struct decoder *decoder;

	if (command->vet && command->vet(options))
		return status;
	if (command->run)
		return command->run(options);
	if (command->inspect)
		return output_open(options) ? status :
					      output_close(options, command->inspect(options));
	decoder = report_open(options->files[0], options);
	if (!decoder)
		return status;
	if (!output_open(options))
		status = output_close(options, command->read(decoder, options));
	report_close(&decoder, 1);
	return status;
}
