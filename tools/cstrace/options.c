// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>
#include <getopt.h>
#include <sched.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "options.h"

#ifndef VERSION		/* the Makefile has it from the changelog */
#define VERSION		"unknown"
#endif

#define MAX_JOBS	1024
#define MAX_COUNT	100000
#define MAX_STROBE	65535
#define LIVE_HELP	"To trace a program now, give \"-- COMMAND...\", -p PID or -a for FILE.\n"
#define FIRST_OPTION	256	/* what getopt_long() returns for known[0] */

struct known_option {
	const char *name;
	char letter;
	const char *value, *help;	/* @value names the argument, if there is one */
	int (*set)(void *field, const char *name, const char *value);
	size_t field;			/* its offset in struct options */
};

static int set_flag(void *field, const char *name, const char *value)
{
	*(bool *)field = true;
	return 0;
}

static int set_text(void *field, const char *name, const char *value)
{
	*(const char **)field = value;
	return 0;
}

static int set_directory(void *field, const char *name, const char *path)
{
	struct stat st;

	*(const char **)field = path;
	if (stat(path, &st))
		return complain("%s: %s", path, strerror(errno));
	return S_ISDIR(st.st_mode) ? 0 : complain("%s: not a directory", path);
}

static int set_number(unsigned int *field, const char *name, const char *value, int max)
{
	char *end;
	long number = strtol(value, &end, 10);

	if (*end || number < 1 || number > max)
		return complain("--%s takes a number from 1 to %d", name, max);
	*field = number;
	return 0;
}

static int set_jobs(void *field, const char *name, const char *value)
{
	return set_number(field, name, value, MAX_JOBS);
}

static int set_count(void *field, const char *name, const char *value)
{
	return set_number(field, name, value, MAX_COUNT);
}

static int set_strobe(void *field, const char *name, const char *value)
{
	if (set_number(field, name, value, MAX_STROBE))
		return -1;
	/* One window in one is all of the trace. */
	*(unsigned int *)field -= *(unsigned int *)field == 1;
	return 0;
}

static int set_gcov_version(void *field, const char *name, const char *value)
{
	*(unsigned int *)field = !strcmp(value, "2") ? 2 : 3;
	return strcmp(value, "2") != 0 && strcmp(value, "3") != 0 ?
	       complain("--%s takes 2 or 3", name) : 0;
}

static int set_rate(void *field, const char *name, const char *value)
{
	char *end;
	double rate = strtod(value, &end);

	*(double *)field = rate;
	return !*end && rate >= 1 && rate <= 1e12 ? 0 :
	       complain("--%s takes a rate from 1 to 1e12, such as 50e6", name);
}

static int set_size(void *field, const char *name, const char *value)
{
	const char *unit = value + strspn(value, "0123456789");

	*(const char **)field = value;
	if (strtol(value, NULL, 10) > 0 && strlen(unit) <= 1 && strchr("BKMG", *unit))
		return 0;
	return complain("--%s takes a size, such as 512K or 16M", name);
}

static int set_span(void *field, const char *name, const char *value)
{
	static const struct {
		const char *suffix;
		double seconds;
	} units[] = {
		{ "ns", 1 / 1e9 }, { "us", 1 / 1e6 }, { "ms", 1 / 1e3 }, { "s", 1 }, { "", 1 },
		{ "m", 60 }, { "min", 60 }, { "h", 3600 },
	};
	char *end;
	double number = strtod(value, &end);

	for (size_t i = 0; i < ARRAY_SIZE(units) && number > 0 && number < 1e12; i++) {
		*(double *)field = number * units[i].seconds;
		if (!strcmp(end, units[i].suffix))
			return 0;
	}
	return complain("--%s takes a time, such as 250us, 5ms, 10s or 2h", name);
}

static int set_list(void *field, const char *name, const char *value)
{
	return number_list_add(field, value) ?
	       complain("--%s takes numbers and ranges, such as 1,4-7", name) : 0;
}

static int set_time(void *field, const char *name, const char *value)
{
	return selection_set_time(field, value) ?
	       complain("--%s takes FROM,TO in rising order; either may be left out", name) : 0;
}

static int add_debug_file(void *field, const char *name, const char *path)
{
	return debug_files_add(path);
}

static int set_weight(void *field, const char *name, const char *value)
{
	static const char * const names[] = {
		[BY_INSTRUCTIONS] = "instructions", [BY_TIME] = "time", [BY_CYCLES] = "cycles",
	};

	for (enum weight by = 0; by < ARRAY_SIZE(names); by++) {
		*(enum weight *)field = by;
		if (!strcmp(value, names[by]))
			return 0;
	}
	return complain("--%s takes instructions, time or cycles", name);
}

static int add_file(void *field, const char *name, const char *value)
{
	struct options *options = field;

	options->files = (const char **)grow((void *)options->files, options->nr_files,
					     sizeof(value));
	options->files[options->nr_files++] = value;
	return 0;
}

#define AT(member)	offsetof(struct options, member)

static const struct known_option known[] = {
	{ "format", 0, "NAME", "what to write", set_text, AT(format) },
	{ "gcov-version", 0, "N", "2 for GCC 12 to 15, the default, or 3 from GCC 16",
	  set_gcov_version, AT(gcov_version) },
	{ "force", 0, NULL, "do what is refused by default", set_flag, AT(force) },
	{ "trigger", 0, "SYMBOL", "the function whose call ends the capture", set_text,
	  AT(trigger) },
	{ "slower-than", 0, "TIME", "capture each call of --symbol that takes longer", set_span,
	  AT(slower_than) },
	{ "all", 'a', NULL, "trace all CPUs", set_flag, AT(all) },
	{ "kernel", 0, NULL, "trace the kernel too", set_flag, AT(kernel) },
	{ "duration", 0, "TIME", "trace for this long, such as 10s", set_span, AT(duration) },
	{ "no-loss", 0, NULL, "hold the program back when decoding falls behind", set_flag,
	  AT(no_loss) },
	{ "strobe", 0, "N", "trace only one short window in N", set_strobe, AT(strobe) },
	{ "buffer", 0, "SIZE", "how much trace to keep for each CPU, such as 16M", set_size,
	  AT(buffer) },
	{ "count", 'n', "N", "show this many", set_count, AT(count) },
	{ "by", 0, "WEIGHT", "weigh by instructions, time or cycles", set_weight, AT(by) },
	{ "inclusive", 0, NULL, "count each function's callees too", set_flag, AT(inclusive) },
	{ "csv", 0, NULL, "write comma-separated values", set_flag, AT(csv) },
	{ "json", 0, NULL, "write JSON", set_flag, AT(json) },
	{ "color", 0, "WHEN", "auto, always or never", set_text, AT(colour) },
	{ "no-pager", 0, NULL, "write to a terminal without a pager", set_flag, AT(no_pager) },
	{ "dot", 0, NULL, "write a Graphviz graph", set_flag, AT(dot) },
	{ "real-time", 0, NULL, "fail unless real time is known", set_flag, AT(real_time) },
	{ "timestamp-hz", 0, "RATE", "how fast the timestamps count, if not by perf's clock",
	  set_rate, AT(timestamp_hz) },
	{ "symbol", 0, "NAME", "select this function", set_text, AT(selection.symbol) },
	{ "object", 0, "FILE", "select this program, library or module", set_text,
	  AT(selection.object) },
	{ "pid", 'p', "LIST", "trace these processes, or select them in FILE", set_list,
	  AT(selection.pids) },
	{ "tid", 0, "LIST", "select these threads", set_list, AT(selection.tids) },
	{ "cpu", 0, "LIST", "select these CPUs", set_list, AT(selection.cpus) },
	{ "time", 0, "FROM,TO", "select this time: in seconds, or ticks if the rate is unknown",
	  set_time, AT(selection) },
	{ "input", 'i', "FILE", "read this recording", add_file, 0 },
	{ "output", 'o', "OUT", "write to OUT", set_text, AT(output) },
	{ "symfs", 0, "DIR", "look for programs and libraries under DIR", set_directory,
	  AT(symfs) },
	{ "buildid-dir", 0, "DIR", "perf's build-ID cache, if not ~/.debug", set_directory,
	  AT(buildid_dir) },
	{ "debug-file", 0, "FILE", "take symbols and lines from FILE; may be repeated",
	  add_debug_file, 0 },
	{ "jobs", 'j', "N", "decode on N threads, not on all cores", set_jobs, AT(jobs) },
	{ "root", 0, "DIR", "read DIR/sys and DIR/proc", set_directory, AT(root) },
	{ "version", 0, NULL, "show the version", NULL, 0 },
	{ "help", 'h', NULL, "show this text", NULL, 0 },
};

static bool takes(const struct command *command, const struct known_option *option)
{
	size_t len = strlen(option->name);

	for (const char *word = command->options; *word; word += strspn(word, " ")) {
		if (strcspn(word, " ") == len && !strncmp(word, option->name, len))
			return true;
		word += strcspn(word, " ");
	}
	return !option->set;
}

static void print_option(FILE *out, const struct known_option *option)
{
	char *form = format("--%s %s", option->name, option->value ?: "");

	if (option->letter)
		fprintf(out, "  -%c, %-20s %s\n", option->letter, form, option->help);
	else
		fprintf(out, "      %-20s %s\n", form, option->help);
	free(form);
}

static void print_help(FILE *out, const struct command *command)
{
	if (command) {
		fprintf(out, "Usage: cstrace %s [OPTION...] %s\n\n%s\n", command->name,
			command->operands, command->details);
		if (strstr(command->operands, "[FILE"))
			fputs(LIVE_HELP "\n", out);
	} else {
		fputs("Usage: cstrace COMMAND [OPTION...] [FILE]\n\n"
		      "Read CoreSight trace from FILE, which is perf.data by default.\n"
		      LIVE_HELP
		      "\"cstrace COMMAND --help\" says more, and which options it takes.\n\n", out);
		for (const struct command *each = NULL; (each = command_next(each));)
			fprintf(out, "  %-10s %s\n", each->name, each->summary);
		fputc('\n', out);
	}
	for (size_t i = 0; i < ARRAY_SIZE(known); i++)
		if (!command || takes(command, &known[i]))
			print_option(out, &known[i]);
}

static size_t index_of(const char *name)
{
	size_t i = 0;

	while (strcmp(known[i].name, name) != 0)
		i++;
	return i;
}

static int read_options(struct options *options, int argc, char **argv, bool *given,
			bool *short_pid)
{
	struct option longs[ARRAY_SIZE(known) + 1] = {};
	char shorts[2 * ARRAY_SIZE(known) + 1] = {}, *end = shorts;
	int found;

	for (size_t i = 0; i < ARRAY_SIZE(known); i++) {
		longs[i] = (struct option){ known[i].name, !!known[i].value, NULL,
					    FIRST_OPTION + (int)i };
		if (known[i].letter)
			end += sprintf(end, "%c%s", known[i].letter, known[i].value ? ":" : "");
	}
	while ((found = getopt_long(argc, argv, shorts, longs, NULL)) != -1) {
		size_t i = 0;

		if (found == '?')
			return -1;
		while (found != known[i].letter && found != longs[i].val)
			i++;
		given[i] = true;
		*short_pid |= found == 'p';
		if (known[i].set &&
		    known[i].set((u8 *)options + known[i].field, known[i].name, optarg))
			return -1;
	}
	return 0;
}

/* Its name may start with a hyphen, which is what "--" has always been for. */
static bool is_recording(const char *word)
{
	return *word == '-' || (strstr(word, ".data") && !access(word, F_OK));
}

/* The words after "--" are a command to run. Returns the number of those before. */
static int split_command(struct options *options, int argc, char **argv)
{
	for (int i = 1; i < argc; i++) {
		if (strcmp(argv[i], "--") != 0)
			continue;
		if (i + 1 == argc || is_recording(argv[i + 1]))
			break;
		options->command = argv + i + 1;
		argv[i] = NULL;
		return i;
	}
	return argc;
}

/* What a command takes after its options is what its help says. */
static int read_operands(struct options *options, const struct command *command, char **words)
{
	bool reads = strstr(command->operands, "FILE"), runs = strstr(command->operands, "COMMAND");
	bool several = strstr(command->operands, "FILE...");

	if (runs && *words && !options->command) {
		options->command = words;
		return 0;
	}
	for (; *words && reads; words++)
		add_file(options, NULL, *words);
	if (options->command && !reads && !runs)
		words = options->command;
	if (*words || (options->nr_files > 1 && !several))
		return complain("unexpected argument \"%s\"", *words ?: options->files[1]);
	return 0;
}

/* What perf or "cstrace record" has written last. */
static const char *default_input(void)
{
	struct stat perfs, ours;

	if (stat(DEFAULT_FOLDER "/" FOLDER_RECORDING, &ours) &&
	    stat(DEFAULT_FOLDER "/" FOLDER_ENDING, &ours))
		return "perf.data";
	return stat("perf.data", &perfs) || perfs.st_mtime < ours.st_mtime ? DEFAULT_FOLDER :
									     "perf.data";
}

/* A process that has ended can only be meant as one of a recording's. */
static bool means_attach(const struct options *options, bool short_pid)
{
	const struct number_list *pids = &options->selection.pids;

	if (!pids->nr || options->nr_files || options->command || options->all)
		return false;
	return access(default_input(), F_OK) ||
	       (short_pid && (!kill((pid_t)pids->ranges->first, 0) || errno == EPERM));
}

static int choose_input(struct options *options, const struct command *command, bool short_pid)
{
	bool reads = strstr(command->operands, "FILE");

	if (!reads || means_attach(options, short_pid)) {
		options->attach = options->selection.pids;
		options->selection.pids = (struct number_list){};
	}
	if (options->attach.nr && (options->command || options->all))
		return complain("%s needs either one -p PID or a command", command->name);
	if (is_live(options) && options->nr_files)
		return complain("%s reads a file or traces a program, not both", command->name);
	if (options->selection.pids.nr && !takes(command, &known[index_of("tid")]))
		return complain("%s cannot select processes in a recording", command->name);
	if (options->no_loss && options->all)
		return complain("--no-loss cannot hold back all CPUs");
	if (reads && !is_live(options) &&
	    (options->kernel || options->no_loss || options->duration || options->buffer ||
	     options->strobe))
		return complain("--kernel, --no-loss, --duration, --strobe and --buffer need %s",
				"a command, -p PID or -a");
	if (reads && !options->nr_files)
		add_file(options, NULL, is_live(options) ? NULL : default_input());
	return 0;
}

/* Returns NULL if the command line is wrong, having said why. Help ends the program. */
const struct command *options_parse(struct options *options, int argc, char **argv)
{
	const struct command *command = NULL;
	bool given[ARRAY_SIZE(known)] = {};
	bool short_pid = false;
	cpu_set_t cores;

	*options = (struct options){ .root = "", .jobs = 1 };
	if (!sched_getaffinity(0, sizeof(cores), &cores))
		options->jobs = CPU_COUNT(&cores);
	argc = split_command(options, argc, argv);
	if (read_options(options, argc, argv, given, &short_pid))
		return NULL;
	if (optind < argc) {
		command = command_find(argv[optind++]);
		if (!command)
			return NULL;
	}
	if (given[index_of("version")]) {
		puts("cstrace " VERSION);
		exit(EXIT_SUCCESS);
	}
	if (given[index_of("help")]) {
		print_help(stdout, command);
		exit(EXIT_SUCCESS);
	}
	if (!command) {
		print_help(stderr, NULL);
		return NULL;
	}
	for (size_t i = 0; i < ARRAY_SIZE(known); i++) {
		if (given[i] && !takes(command, &known[i])) {
			complain("%s has no option --%s", command->name, known[i].name);
			return NULL;
		}
	}
	if (read_operands(options, command, argv + optind) ||
	    choose_input(options, command, short_pid))
		return NULL;
	return command;
}

void options_free(struct options *options)
{
	selection_free(&options->selection);
	free(options->attach.ranges);
	free((void *)options->files);
}
