// SPDX-License-Identifier: GPL-2.0-only
/*
 * Nothing is read until the event is disabled, as the decoder would be traced
 * too. So no part of a buffer is used twice, and all of it can be checked.
 */
#include <linux/csperf.h>

#include "recording.h"
#include "stress.h"

#define ETE_IGNORE	0x70
#define ID_LIMIT	0x70

/* Causes of a gap beyond those of enum csperf_gap. */
enum { GAP_RECORDS_LOST = 16, GAP_WRAPPED, GAP_OVERFLOW, NR_GAPS };

static const char * const gap_names[NR_GAPS] = {
	[CSPERF_GAP_NONE] = "unexplained",
	[CSPERF_GAP_FULL] = "full",
	[CSPERF_GAP_OVERRUN] = "overrun",
	[CSPERF_GAP_NO_PATH] = "no-path",
	[CSPERF_GAP_NO_ID] = "no-id",
	[CSPERF_GAP_FAULT] = "fault",
	[CSPERF_GAP_REMOVED] = "removed",
	[CSPERF_GAP_BUSY] = "busy",
	[GAP_RECORDS_LOST] = "records-lost",
	[GAP_WRAPPED] = "wrapped",
	[GAP_OVERFLOW] = "overflow",
};

static const char * const mode_names[NR_MODES] = {
	"thread", "snapshot", "scattered", "kernel", "context", "task", "inherit", "sharing",
	"family", "cpu"
};

static bool inherits(enum mode mode)
{
	return mode == MODE_INHERIT || mode == MODE_FAMILY;
}

static bool has_context_ids(enum mode mode)
{
	return mode == MODE_CONTEXT || mode == MODE_SHARING || mode == MODE_FAMILY;
}

enum mode mode_named(const char *name)
{
	for (enum mode mode = 0; mode < NR_MODES; mode++)
		if (!strcmp(name, mode_names[mode]))
			return mode;
	errx(2, "there is no mode '%s'", name);
}

static int describe(const struct recording *recording, struct perf_event_attr *attr)
{
	int ret = cs_attr_init(attr);

	attr->exclude_kernel = recording->mode != MODE_KERNEL;
	attr->inherit = inherits(recording->mode);
	attr->read_format = PERF_FORMAT_LOST;
	/* perf allocates the buffer in pieces of the watermark's size. */
	if (recording->mode == MODE_SCATTERED)
		attr->aux_watermark = getpagesize();
	if (!ret && has_context_ids(recording->mode))
		ret = cs_attr_set(attr, "contextid", 1);
	if (!ret && recording->sink)
		ret = cs_attr_set_sink(attr, recording->sink);
	return ret;
}

int recording_start(struct recording *recording)
{
	struct cs_event *event = &recording->event;
	enum mode mode = recording->mode;
	struct perf_event_attr attr;
	int ret;

	recording->found.owner = loops_claim();
	recording->found.wants_context = has_context_ids(mode);
	decode_prepare();
	ret = describe(recording, &attr);
	if (ret)
		return ret;
	ret = cs_event_open(event, &attr, mode == MODE_CPU ? -1 : 0,
			    mode_has_cpu(mode) ? recording->cpu : -1);
	if (!ret)
		ret = cs_event_map(event, recording->aux_pages > 16 ? recording->aux_pages : 8,
				   recording->aux_pages, mode == MODE_SNAPSHOT);
	if (!ret)
		ret = cs_event_enable(event);
	if (ret)
		cs_event_close(event);
	return ret;
}

void recording_loop(struct recording *recording, unsigned int loop)
{
	unsigned int turns = 20 + random_below(100);
	pid_t child = inherits(recording->mode) ? spawn() : 0;

	recording->turns[loop] += turns;
	story_add_turns(&recording->ran, loop, turns);
	story_add_return(&recording->ran);
	if (child) {
		reap(child, 0);
		return;
	}
	loop_run(recording->found.owner, loop, turns);
	if (inherits(recording->mode))
		_exit(0);
}

/* Unframed trace is followed by Ignore packets, up to where its sink can start again. */
static bool is_blank(const struct recording *recording, size_t from, size_t to)
{
	const struct cs_event *event = &recording->event;
	static const uint8_t zeros[4096];

	while (recording->found.raw && from < to && event->aux[from] == ETE_IGNORE)
		from++;
	for (size_t part; from < to; from += part) {
		part = to - from < sizeof(zeros) ? to - from : sizeof(zeros);
		if (memcmp(event->aux + from, zeros, part) != 0)
			return false;
	}
	return true;
}

/* Decodes a piece of the buffer, which must not begin before @seen. Returns its end. */
static size_t take_trace(struct recording *recording, size_t seen, uint64_t offset, uint64_t size)
{
	const struct cs_event *event = &recording->event;

	if (offset < seen || offset + size > event->aux_size ||
	    (!recording->found.raw && (offset | size) % CS_FRAME_SIZE))
		errx(1, "a record of %#lx bytes at %#lx follows one that ends at %#zx, of %#zx",
		     size, offset, seen, event->aux_size);
	recording->stray |= !is_blank(recording, seen, offset);
	decode(event->aux + offset, size, &recording->found);
	return offset + size;
}

static uint64_t aux_head(const struct cs_event *event)
{
	return __atomic_load_n(&event->page->aux_head, __ATOMIC_ACQUIRE);
}

static void take_gap(struct recording *recording, unsigned int cause)
{
	recording->gaps |= 1 << cause;
	story_add_gap(&recording->found.story);
}

/* What the records say of a snapshot; see <linux/csperf.h>. */
struct snapshot {
	struct cs_record older, newer, pending;
	uint64_t gaps[64];
	unsigned int nr_gaps;
};

static uint64_t count_of(const struct cs_record *record)
{
	return (record->aux_flags >> CSPERF_AUX_COUNT_SHIFT) * CS_FRAME_SIZE;
}

static void note_snapshot(struct recording *recording, struct snapshot *snapshot,
			  const struct cs_record *record)
{
	if (!record->aux_size && (record->aux_flags & CSPERF_AUX_DEFERRED))
		return;
	if (!(record->aux_flags & CSPERF_AUX_COUNTED))
		errx(1, "a snapshot's record has the flags %#lx", record->aux_flags);
	if (!record->aux_size && snapshot->nr_gaps < sizeof(snapshot->gaps) / sizeof(uint64_t)) {
		snapshot->gaps[snapshot->nr_gaps++] = count_of(record);
	} else if (record->aux_size && !(record->aux_flags & CSPERF_AUX_LAST)) {
		if ((record->aux_offset - record->aux_size) % recording->event.aux_size) {
			snapshot->pending = *record;
			return;
		}
		snapshot->older = snapshot->pending;
		snapshot->newer = *record;
		snapshot->pending = (struct cs_record) {};
	}
}

/* Decodes the buffer as its last stop describes it, from gap to gap. */
static void take_snapshot(struct recording *recording, const struct snapshot *snapshot)
{
	size_t older = snapshot->older.aux_size, newer = snapshot->newer.aux_size;
	uint64_t end = count_of(&snapshot->newer), start = end - newer - older, at = start;
	const struct cs_event *event = &recording->event;
	uint8_t *trace = malloc(event->aux_size);

	if (!trace)
		err(1, "a copy of the snapshot");
	if (aux_head(event) % event->aux_size || older + newer > event->aux_size)
		errx(1, "a snapshot of %#zx bytes has its head at %#lx", older + newer,
		     aux_head(event));
	memcpy(mempcpy(trace, event->aux + newer, older), event->aux, newer);

	if (start)
		take_gap(recording, GAP_WRAPPED);
	else
		recording->stray |= !is_blank(recording, newer, event->aux_size - CS_FRAME_SIZE);
	for (unsigned int i = 0; i <= snapshot->nr_gaps; i++) {
		uint64_t to = i < snapshot->nr_gaps ? snapshot->gaps[i] : end;

		to = to < end ? to : end;
		if (to > at) {
			decode(trace + at - start, to - at, &recording->found);
			at = to;
		}
		if (i < snapshot->nr_gaps)
			story_add_gap(&recording->found.story);
	}
	free(trace);
}

static bool is_stranger(const struct recording *recording, pid_t tid)
{
	return tid > 0 && tid != getpid() && recording->mode != MODE_CPU &&
	       !inherits(recording->mode);
}

static void take_records(struct recording *recording, bool announced[CS_NR_IDS])
{
	bool is_snapshot = recording->mode == MODE_SNAPSHOT;
	struct snapshot snapshot = {};
	struct cs_record record;
	size_t seen = 0;

	while (cs_event_next(&recording->event, &record)) {
		bool gap = record.aux_flags & (PERF_AUX_FLAG_PARTIAL | PERF_AUX_FLAG_TRUNCATED);
		int cause = (int)(record.aux_flags & CSPERF_AUX_GAP_MASK) >> CSPERF_AUX_GAP_SHIFT;

		if (record.type == PERF_RECORD_AUX_OUTPUT_HW_ID)
			announced[record.trace_id % CS_NR_IDS] = true;
		if (record.aux_flags & PERF_AUX_FLAG_PMU_FORMAT_TYPE_MASK &
		    ~PERF_AUX_FLAG_CORESIGHT_FORMAT_RAW)
			errx(1, "the flags %#lx name no format of trace", record.aux_flags);
		/* A kernel thread tells of a CPU that has come online. */
		if (cause != CSPERF_GAP_NO_PATH)
			recording->stranger |= is_stranger(recording, record.tid);
		recording->found.raw |= record.aux_flags & PERF_AUX_FLAG_CORESIGHT_FORMAT_RAW;
		if (record.type == PERF_RECORD_LOST)
			take_gap(recording, GAP_RECORDS_LOST);
		if (gap)
			recording->gaps |= 1 << cause;

		if (is_snapshot && record.type == PERF_RECORD_AUX)
			note_snapshot(recording, &snapshot, &record);
		else if (record.aux_size)
			seen = take_trace(recording, seen, record.aux_offset, record.aux_size);
		else if (gap)
			take_gap(recording, cause);
	}
	if (is_snapshot)
		take_snapshot(recording, &snapshot);
	else
		recording->stray |= !is_blank(recording, seen, recording->event.aux_size);
}

void recording_finish(struct recording *recording)
{
	struct { uint64_t value, lost; } count = {};
	bool announced[CS_NR_IDS] = {};

	must(cs_event_disable(&recording->event), "disable");
	take_records(recording, announced);
	if (read(recording->event.fd, &count, sizeof(count)) > 0 && count.lost)
		take_gap(recording, GAP_RECORDS_LOST);
	if (recording->found.overflows)
		recording->gaps |= 1 << GAP_OVERFLOW;

	/* These leave a recording's own trace in its buffer, with no record of it. */
	if (recording->gaps & (1 << GAP_RECORDS_LOST | 1 << CSPERF_GAP_FAULT))
		recording->stray = false;
	for (int id = 1; id < ID_LIMIT && !(recording->gaps & 1 << GAP_RECORDS_LOST); id++)
		recording->stray |= recording->found.bytes[id] && !announced[id];
	cs_event_close(&recording->event);
}

bool recording_is_exact(const struct recording *recording)
{
	return !memcmp(recording->turns, recording->found.turns, sizeof(recording->turns));
}

static bool lost_outside_gaps(const struct recording *recording)
{
	return !story_accounts_for(&recording->found.story, &recording->ran);
}

void recording_print(const struct recording *recording, FILE *to)
{
	const struct findings *found = &recording->found;
	const char *space = "";

	for (int i = 0; i < LOOPS_PER_OWNER; i++) {
		if (!recording->turns[i] && !found->turns[i])
			continue;
		if (found->turns[i] && found->turns[i] != recording->turns[i])
			fprintf(to, "%s%lu/%lu", space, found->turns[i], recording->turns[i]);
		else
			fprintf(to, "%s%s", space, found->turns[i] ? "exact" : "none");
		space = " ";
	}
	for (int gap = 0; gap < NR_GAPS; gap++)
		if (recording->gaps & 1 << gap)
			fprintf(to, " gap:%s", gap_names[gap] ? gap_names[gap] : "unknown");
	if (recording->gaps && lost_outside_gaps(recording))
		fputs(" +silent-loss", to);
	fprintf(to, "%s%s%s%s%s%s\n", found->foreign ? " +foreign" : "",
		found->kernel ? " +kernel" : "", found->context_ids ? " +context" : "",
		found->bad_packets ? " +damage" : "", recording->stray ? " +stray" : "",
		recording->stranger ? " +stranger" : "");
}

static const char *complaint(const struct recording *recording, bool excuse)
{
	const struct findings *found = &recording->found;

	if (found->foreign && recording->mode != MODE_CPU)
		return "holds another's trace";
	if (recording->stranger)
		return "names a task that it does not trace";
	if (recording->stray)
		return "holds bytes that no record accounts for";
	for (int i = 0; i < LOOPS_PER_OWNER; i++)
		if (found->turns[i] > recording->turns[i])
			return "holds more turns than ran";
	if (found->kernel && recording->mode != MODE_KERNEL)
		return "holds kernel trace";
	if (found->context_ids && !has_context_ids(recording->mode))
		return "holds context IDs";
	if (found->bad_packets && !recording->gaps)
		return "is damaged";
	if (lost_outside_gaps(recording) && !excuse)
		return "lost trace where it has no gap";
	return NULL;
}

static void reject(const struct recording *recording, const char *why)
{
	recording_print(recording, stderr);
	story_print(&recording->ran, "ran", stderr);
	story_print(&recording->found.story, "found", stderr);
	errx(1, "a recording in mode %s (CPU %d, %zu pages) %s", mode_names[recording->mode],
	     recording->cpu, recording->aux_pages, why);
}

void recording_check(const struct recording *recording, bool excuse)
{
	const char *why = complaint(recording, excuse);

	if (why)
		reject(recording, why);
}

void check_exact_tour(void)
{
	struct recording recording = { .mode = MODE_THREAD, .aux_pages = 32 };

	must(recording_start(&recording), "a plain recording");
	for (int cpu = 0; cpu < cpu_count(); cpu++)
		if (move_to(cpu))
			recording_loop(&recording, cpu % LOOPS_PER_OWNER);
	recording_finish(&recording);
	recording_check(&recording, false);
	if (recording.gaps)
		reject(&recording, "has a gap");
}
