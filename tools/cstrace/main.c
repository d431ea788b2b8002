// SPDX-License-Identifier: GPL-2.0-only
/* cstrace reads CoreSight trace from perf.data. This is its command line. */
#include <errno.h>
#include <getopt.h>
#include <sched.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "commands.h"

#define MAX_JOBS	1024

static const struct command {
	const char *name;
	const char *options;	/* the letters that stand for them in long_options[] */
	int (*read)(struct recording *rec, const struct options *options);
	int (*inspect)(const struct options *options);
} commands[] = {
	{ "check", "sbjo", run_check, NULL },
	{ "profile", "sbjoc", run_profile, NULL },
	{ "branches", "sbjo", run_branches, NULL },
	{ "timeline", "sbjo", run_timeline, NULL },
	{ "topology", "rod", NULL, run_topology },
	{ "doctor", "ro", NULL, run_doctor },
};

static const struct option long_options[] = {
	{ "symfs", required_argument, NULL, 's' },
	{ "buildid-dir", required_argument, NULL, 'b' },
	{ "jobs", required_argument, NULL, 'j' },
	{ "output", required_argument, NULL, 'o' },
	{ "csv", no_argument, NULL, 'c' },
	{ "dot", no_argument, NULL, 'd' },
	{ "root", required_argument, NULL, 'r' },
	{ "help", no_argument, NULL, 'h' },
	{}
};

static const char usage[] =
	"Usage: cstrace COMMAND [OPTION...] [FILE]\n"
	"\n"
	"Read CoreSight trace from FILE, which is perf.data by default:\n"
	"  check      amounts, trace IDs and gaps; exits 0 whole, 1 gaps, 2 unreadable\n"
	"  profile    exact instructions and calls for each function\n"
	"  branches   each taken branch\n"
	"  timeline   calls for each thread, as JSON for Perfetto\n"
	"Look at this machine:\n"
	"  topology   the trace devices, and each CPU's default sink\n"
	"  doctor     whether it can trace and, if not, what to do\n"
	"\n"
	"      --symfs DIR        look for programs and libraries under DIR\n"
	"      --buildid-dir DIR  perf's build-ID cache, if not ~/.debug\n"
	"  -j, --jobs N           decode on N threads, not on all cores\n"
	"  -o, --output OUT       write to OUT\n"
	"      --csv              profile: comma-separated values\n"
	"      --dot              topology: a Graphviz graph\n"
	"      --root DIR         topology, doctor: read DIR/sys and DIR/proc\n"
	"  -h, --help             show this text\n";

static int set_directory(const char **option, const char *path)
{
	struct stat st;

	*option = path;
	if (stat(path, &st))
		return complain("%s: %s", path, strerror(errno));
	return S_ISDIR(st.st_mode) ? 0 : complain("%s: not a directory", path);
}

static int set_option(struct options *options, int letter, const char *value)
{
	char *end;
	long jobs;

	switch (letter) {
	case 's':
		return set_directory(&options->symfs, value);
	case 'b':
		return set_directory(&options->buildid_dir, value);
	case 'r':
		return set_directory(&options->root, value);
	case 'o':
		options->output = value;
		return 0;
	case 'c':
		options->csv = true;
		return 0;
	case 'd':
		options->dot = true;
		return 0;
	default:
		jobs = strtol(value, &end, 10);
		if (*end || jobs < 1 || jobs > MAX_JOBS)
			return complain("--jobs takes a number from 1 to %d", MAX_JOBS);
		options->jobs = jobs;
		return 0;
	}
}

static const struct command *find_command(const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(commands); i++)
		if (!strcmp(commands[i].name, name))
			return &commands[i];
	complain("there is no command \"%s\"; try --help", name);
	return NULL;
}

static const struct command *parse(int argc, char **argv, struct options *options)
{
	const struct command *command;
	bool given[128] = {};
	int letter;

	while ((letter = getopt_long(argc, argv, "j:o:h", long_options, NULL)) != -1) {
		if (letter == 'h') {
			fputs(usage, stdout);
			exit(EXIT_SUCCESS);
		}
		if (letter == '?' || set_option(options, letter, optarg))
			return NULL;
		given[letter] = true;
	}
	if (optind == argc) {
		fputs(usage, stderr);
		return NULL;
	}
	command = find_command(argv[optind++]);
	if (!command)
		return NULL;
	for (const struct option *option = long_options; option->name; option++) {
		if (given[option->val] && !strchr(command->options, option->val)) {
			complain("%s has no option --%s", command->name, option->name);
			return NULL;
		}
	}
	if (command->read && optind < argc)
		options->file = argv[optind++];
	if (optind < argc) {
		complain("unexpected argument \"%s\"", argv[optind]);
		return NULL;
	}
	return command;
}

/* The output is opened late, so that a command that cannot start leaves an old one alone. */
static int run(const struct command *command, struct recording *rec, struct options *options)
{
	struct stat in, out;
	int status, failed;

	if (options->output && strcmp(options->output, "-") != 0) {
		if (rec && !fstat(rec->file.fd, &in) && !stat(options->output, &out) &&
		    in.st_dev == out.st_dev && in.st_ino == out.st_ino) {
			complain("%s: the output would overwrite the recording", options->output);
			return EXIT_UNREADABLE;
		}
		options->out = fopen(options->output, "we");
		if (!options->out) {
			complain("%s: %s", options->output, strerror(errno));
			return EXIT_UNREADABLE;
		}
	}
	status = rec ? command->read(rec, options) : command->inspect(options);
	failed = ferror(options->out);
	errno = EIO;
	if (fclose(options->out) || failed) {
		complain("cannot write the output: %s", strerror(errno));
		return EXIT_UNREADABLE;
	}
	return status;
}

int main(int argc, char **argv)
{
	struct options options = { .file = "perf.data", .root = "", .jobs = 1, .out = stdout };
	const struct command *command;
	struct recording rec;
	cpu_set_t cores;
	int status;

	if (!sched_getaffinity(0, sizeof(cores), &cores))
		options.jobs = CPU_COUNT(&cores);
	command = parse(argc, argv, &options);
	if (!command)
		return EXIT_UNREADABLE;
	if (!command->read)
		return run(command, NULL, &options);
	if (recording_open(&rec, options.file, options.symfs, options.buildid_dir))
		return EXIT_UNREADABLE;
	status = run(command, &rec, &options);
	recording_close(&rec);
	return status;
}
