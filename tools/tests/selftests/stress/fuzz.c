// SPDX-License-Identifier: GPL-2.0-only
/*
 * Random operations on a handful of live events. Most values are plausible, so
 * that they get past the first check. The kernel's own checkers are the main
 * judge; this one looks at the records and at what sysfs accepts.
 */
#include <signal.h>
#include <sys/ioctl.h>
#include <sys/mman.h>

#include "loops.h"
#include "stress.h"

#define EVENTS		4
#define SETTING_SIZE	512

static struct cs_event events[EVENTS];
static struct perf_event_attr plain, known;
static glob_t fields, sinks, settings, files;
static char program[PATH_MAX];
static pid_t bystander;
static bool cpu_wide;
static unsigned int aux_records;

/* Most settings refuse or slow down every event, so one at a time stays, and not for long. */
static struct {
	const char *path;
	char usual[SETTING_SIZE];
	unsigned int steps_left;
} odd;

static void restore_setting(void)
{
	if (odd.path)
		must(write_file(odd.path, *odd.usual ? odd.usual : "\n"), odd.path);
	odd.path = NULL;
}

/* Whatever went before, the last close leaves a PMU that holds nothing and still works. */
static void start_afresh(void)
{
	for (int i = 0; i < EVENTS; i++)
		cs_event_close(&events[i]);
	restore_setting();
	check_pools_empty();
	must(cs_event_open_in(&events[0], &plain, 0, -1, -1), "opening a plain event");
	must(cs_event_map(&events[0], 1, 16, false), "mapping a plain event");
	cs_event_close(&events[0]);
}

static uint64_t random_word(void)
{
	return PICK(0, 1, UINT64_MAX, INT64_MAX, UINT32_MAX, 1ULL << random_below(64),
		    random_below(5000), random_bits());
}

/* Whether a bit is set that no file in format/ names. */
static bool has_unknown_bits(const struct perf_event_attr *attr)
{
	return (attr->config & ~known.config) || (attr->config1 & ~known.config1) ||
	       (attr->config2 & ~known.config2) || (attr->config3 & ~known.config3);
}

static void random_options(struct perf_event_attr *attr)
{
	__u64 *words[] = { &attr->config, &attr->config1, &attr->config2, &attr->config3 };

	for (unsigned int i = random_below(3); i; i--)
		cs_attr_set(attr, basename(random_path(&fields)),
			    one_in(4) ? random_below(4096) : 1);
	if (one_in(4))
		cs_attr_set_sink(attr, basename(random_path(&sinks)));
	if (one_in(8))
		*words[random_below(COUNT_OF(words))] ^= random_word();
}

static void random_attr(struct perf_event_attr *attr)
{
	*attr = plain;
	random_options(attr);
	attr->disabled = one_in(2);
	if (one_in(2))
		return;
	attr->inherit = one_in(8);
	attr->pinned = one_in(8);
	attr->exclusive = one_in(16);
	attr->exclude_user = one_in(16);
	attr->exclude_kernel = !one_in(16);
	attr->exclude_idle = one_in(32);
	attr->exclude_host = one_in(32);
	attr->exclude_guest = one_in(2);
	attr->enable_on_exec = one_in(16);
	attr->freq = one_in(16);
	attr->aux_output = one_in(32);
	attr->precise_ip = one_in(32);
	attr->aux_watermark = PICK(0, 0, 4096, random_word());
	if (one_in(8))
		attr->sample_period = random_word();
	if (one_in(32))
		attr->aux_sample_size = random_word();
}

static int fuzz_map(struct cs_event *event)
{
	size_t pages = one_in(8) ? random_below(70) : 1U << random_below(7);

	if (event->aux)
		munmap(event->aux, event->aux_size);
	if (event->page)
		munmap(event->page, event->map_size);
	*event = (struct cs_event) { .fd = event->fd };
	return cs_event_map(event, PICK(0, 1, 1, 2, 4, 3), pages, one_in(3));
}

/* Two events for one task and CPU exclude each other, so each mostly has its own. */
static int open_for(struct cs_event *event, struct perf_event_attr *attr)
{
	int slot = one_in(8) ? (int)random_below(EVENTS) : (int)(event - events);
	int group = one_in(16) ? events[random_below(EVENTS)].fd : -1;
	int cpu = one_in(3) ? -1 : slot / 2 + one_in(8);
	pid_t pid = slot % 2 ? bystander : 0;

	if (cpu_wide != one_in(16)) {
		pid = -1;
		cpu = (int)random_below(cpu_count());
	}
	return cs_event_open_in(event, attr, pid, cpu, group);
}

static int fuzz_open(struct cs_event *event)
{
	struct perf_event_attr attr;
	int ret;

	/* CPU-wide events get in only when no other kind is open. */
	if (one_in(cpu_wide ? 20 : 100)) {
		cpu_wide = !cpu_wide;
		start_afresh();
	}
	cs_event_close(event);
	random_attr(&attr);
	ret = open_for(event, &attr);
	if (!ret && has_unknown_bits(&attr))
		errx(1, "the options %#llx %#llx %#llx %#llx were accepted", attr.config,
		     attr.config1, attr.config2, attr.config3);
	if (!ret && !one_in(4))
		fuzz_map(event);
	return ret;
}

static int fuzz_filter(struct cs_event *event)
{
	static const char * const kinds[] = { "filter", "start", "stop" };
	char *text = NULL;
	size_t size;
	FILE *out = open_memstream(&text, &size);
	int ret;

	if (!out)
		err(1, "open_memstream");
	for (unsigned int i = one_in(6) ? random_below(12) : 1 + random_below(2); i; i--) {
		const char *kind = kinds[random_below(COUNT_OF(kinds))];

		fprintf(out, "%s %#lx", kind, PICK(random_below(0x8000), random_word()));
		if ((*kind == 'f') != one_in(16))
			fprintf(out, "/%#lx", PICK(1 + random_below(0x8000), random_word()));
		if (!one_in(8))
			fprintf(out, "@%s", one_in(16) ? "/" : program);
		fputs(i > 1 ? "," : "", out);
	}
	fclose(out);
	if (size && one_in(16))
		text[random_below(size)] = (char)random_bits();
	ret = cs_event_filter(event, text);
	free(text);
	return ret;
}

static int fuzz_ioctl(struct cs_event *event)
{
	unsigned long request = PICK(PERF_EVENT_IOC_ENABLE, PERF_EVENT_IOC_ENABLE,
				     PERF_EVENT_IOC_DISABLE, PERF_EVENT_IOC_RESET,
				     PERF_EVENT_IOC_REFRESH, PERF_EVENT_IOC_PERIOD,
				     PERF_EVENT_IOC_SET_OUTPUT, PERF_EVENT_IOC_PAUSE_OUTPUT,
				     PERF_EVENT_IOC_MODIFY_ATTRIBUTES, PERF_EVENT_IOC_ID);
	unsigned long argument = random_below(2);
	uint64_t word = random_word();
	struct perf_event_attr attr;

	if (request == PERF_EVENT_IOC_PERIOD || request == PERF_EVENT_IOC_ID) {
		argument = (uintptr_t)&word;
	} else if (request == PERF_EVENT_IOC_SET_OUTPUT) {
		argument = events[random_below(EVENTS)].fd;
	} else if (request == PERF_EVENT_IOC_MODIFY_ATTRIBUTES) {
		random_attr(&attr);
		argument = (uintptr_t)&attr;
	}
	return ioctl(event->fd, request, argument) ? -errno : 0;
}

/* Plays the reader, who may also put the buffer's tail anywhere. */
static int fuzz_read(struct cs_event *event)
{
	struct cs_record record;

	if (!event->aux || !event->page->data_size)
		return -ENODATA;
	while (cs_event_next(event, &record)) {
		if (record.type != PERF_RECORD_AUX)
			continue;
		aux_records += record.aux_size != 0;
		if (!(record.aux_flags & PERF_AUX_FLAG_OVERWRITE) &&
		    (record.aux_size > event->aux_size || record.aux_size % CS_FRAME_SIZE))
			errx(1, "a record of %#lx bytes in a buffer of %#zx", record.aux_size,
			     event->aux_size);
	}
	event->page->aux_tail = event->page->aux_head - (one_in(4) ? random_word() : 0);
	return 0;
}

static int fuzz_run(struct cs_event *event)
{
	(void)event;
	if (one_in(4))
		move_to((int)random_below(cpu_count()));
	loop_run(0, 0, PICK(10, 1000, random_below(20000)));
	return 0;
}

static int fuzz_setting(struct cs_event *event)
{
	static const char * const words[] = {
		"auto", "off", "\n", " ", "-1", "0", "1-111", "1-15,0x20", "16,18,", "5-", "7-3",
		"0x", "4096", "64K", "1M", "8M", "4G", "16E", "99999999999999999999", "1,,2",
		"\xff",
	};
	const char *path = random_path(&settings);
	char text[64], before[SETTING_SIZE], after[SETTING_SIZE];
	int ret;

	(void)event;
	if (one_in(4))
		snprintf(text, sizeof(text), "%lu", random_word());
	else
		snprintf(text, sizeof(text), "%s%s", words[random_below(COUNT_OF(words))],
			 one_in(8) ? words[random_below(COUNT_OF(words))] : "");

	restore_setting();
	must(read_line(path, before, sizeof(before)), path);
	ret = write_file(path, text);
	must(read_line(path, after, sizeof(after)), path);
	if (ret && strcmp(before, after) != 0)
		errx(1, "%s refused '%s', yet went from %s to %s", path, text, before, after);

	if (!ret) {
		odd.path = path;
		memcpy(odd.usual, before, sizeof(before));
		odd.steps_left = random_below(40);
	}
	return ret;
}

/* Any other file can be read at any time, and never written. */
static int fuzz_file(struct cs_event *event)
{
	const char *path = random_path(&files);
	char line[64];
	int ret = read_line(path, line, sizeof(line));

	(void)event;
	if (ret == -EISDIR)
		return ret;
	must(ret, path);
	if (!write_file(path, "1"))
		errx(1, "%s can be written", path);
	return 0;
}

static struct {
	const char *name;
	int (*run)(struct cs_event *event);
	bool eventless;
	unsigned int weight, tried, accepted;
} operations[] = {
	{ .name = "attributes", .run = fuzz_open, .weight = 1 },
	{ .name = "buffers", .run = fuzz_map, .weight = 1 },
	{ .name = "filters", .run = fuzz_filter, .weight = 6 },
	{ .name = "ioctls", .run = fuzz_ioctl, .weight = 12 },
	{ .name = "settings", .run = fuzz_setting, .weight = 2, .eventless = true },
	{ .name = "files", .run = fuzz_file, .weight = 1, .eventless = true },
	{ .name = "reads", .run = fuzz_read, .weight = 3 },
	{ .name = "runs", .run = fuzz_run, .weight = 3 },
};

/* The last two only give the others something to act on, and do not count. */
#define COUNTED_OPERATIONS	(COUNT_OF(operations) - 2)

static bool operate(void)
{
	struct cs_event *event = &events[random_below(EVENTS)];
	unsigned int total = 0, choice, i;

	for (i = 0; i < COUNT_OF(operations); i++)
		total += operations[i].weight;
	choice = random_below(total);
	for (i = 0; choice >= operations[i].weight; i++)
		choice -= operations[i].weight;

	/* A closed event is opened now and then, and otherwise passed over. */
	if (event->fd < 0 && !operations[i].eventless) {
		if (!one_in(4))
			return false;
		i = 0;
	}
	if (odd.path && !odd.steps_left--)
		restore_setting();

	operations[i].tried++;
	operations[i].accepted += !operations[i].run(event);
	return i < COUNTED_OPERATIONS;
}

static void prepare(void)
{
	must(cs_attr_init(&plain), "the PMU");
	if (!realpath("/proc/self/exe", program))
		err(1, "/proc/self/exe");
	find_paths(CS_PMU_DIR "/format/*", &fields);
	for (size_t i = 0; i < fields.gl_pathc; i++)
		for (uint64_t ones = UINT64_MAX; ones; ones >>= 1)
			if (!cs_attr_set(&known, basename(fields.gl_pathv[i]), ones))
				break;
	find_paths(CS_PMU_DIR "/sinks/*", &sinks);
	find_paths("{" PARAMETERS_DIR "/*," DEVICES_DIR "/tmc_etr*/buffer_size}", &settings);
	find_paths("{" CS_PMU_DIR "/{format/*,sinks/*,untraced_runs,nr_addr_filters}," DEVICES_DIR
		   "/*/{{stats,trcidr,mgmt,connections}/*,cpu,default_sink,trace_ids_*,ts_source}}",
		   &files);
	for (int i = 0; i < EVENTS; i++)
		events[i].fd = -1;

	bystander = spawn();
	while (!bystander) {
		fuzz_run(NULL);
		usleep(random_below(50000));
	}
}

/* A run that is mostly one operation, or mostly refused, has tested little. */
static void report(unsigned int count)
{
	for (size_t i = 0; i < COUNT_OF(operations); i++)
		printf("%s %u/%u ", operations[i].name, operations[i].accepted,
		       operations[i].tried);
	printf("accepted, %u AUX records\n", aux_records);

	for (size_t i = 0; i < COUNT_OF(operations); i++) {
		if (operations[i].accepted <= operations[i].tried / 20)
			errx(1, "too few of the %s were accepted", operations[i].name);
		if (operations[i].tried > count / 3 * 2)
			errx(1, "the %s crowded out the rest", operations[i].name);
	}
	if (!aux_records)
		errx(1, "nothing was traced");
}

void command_fuzz(char **args)
{
	unsigned int count = number(args[0]);

	prepare();
	for (unsigned int left = count; left;)
		left -= operate();

	/* Some events are to outlive their task. */
	kill(bystander, SIGKILL);
	reap(bystander, SIGKILL);
	start_afresh();
	report(count);
}
