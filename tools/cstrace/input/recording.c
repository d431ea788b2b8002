// SPDX-License-Identifier: GPL-2.0-only
#include <stdio.h>
#include <stdlib.h>

#include "input/folder.h"
#include "input/recording.h"

#define INFO_VERSION_MAX	2
#define BUILD_ID_HAS_SIZE	BIT(15)
#define BUILD_ID_NAME		28
#define CONFIG1_STROBE		0xffffffffULL
#define CONFIG_TIMESTAMP_N	0x1c0000000ULL		/* with an even N, perf 6.12 misses it */
#define CONFIG2_CONFIGID	0xffffffff00000000ULL	/* the one configuration strobes */

/* The words that AUXTRACE_INFO has first, and those that it has for each tracer. */
enum { INFO_TYPE, INFO_VERSION, INFO_CPUS, INFO_SNAPSHOT, INFO_WORDS };
enum { ETM_CONFIGR, ETM_TRACEIDR, ETM_IDR0, ETM_IDR1, ETM_IDR2, ETM_IDR8, ETM_AUTH, ETM_WORDS };

/* After the words that all have come ETE's DEVARCH, and then the source of timestamps. */
static void add_tracer(struct recording *rec, s32 cpu, const struct record *record, size_t at,
		       size_t end, bool has_devarch)
{
	struct tracer *tracer = table_obtain(&rec->tracers, cpu, 0, sizeof(*tracer));
	size_t ts_source = at + ETM_WORDS + has_devarch;

	*tracer = (struct tracer){
		.configr = record_word(record, at + ETM_CONFIGR),
		.idr0 = record_word(record, at + ETM_IDR0),
		.idr1 = record_word(record, at + ETM_IDR1),
		.idr2 = record_word(record, at + ETM_IDR2),
		.idr8 = record_word(record, at + ETM_IDR8),
		.devarch = has_devarch ? record_word(record, at + ETM_WORDS) : 0,
		.ts_source = ts_source < end ? (s32)record_word(record, ts_source) : -1,
	};
	rec->has_timestamps |= !!(tracer->configr & CONFIGR_TIMESTAMPS);
	rec->assumed = grow(rec->assumed, rec->nr_assumed, sizeof(*rec->assumed));
	rec->assumed[rec->nr_assumed++] =
		(struct source){ cpu, SINK_UNKNOWN, record_word(record, at + ETM_TRACEIDR) & 0x7f };
}

static int read_info(struct recording *rec, const struct record *record)
{
	const char *name = rec->file.name;
	u64 version = record_word(record, INFO_VERSION);
	size_t at = INFO_WORDS, words = record->len / 8;
	const struct perf_event_attr *attr;

	if ((u32)record_word(record, INFO_TYPE) == AUXTRACE_ARM_SPE)
		return complain("%s: holds Arm SPE samples, not trace; use \"perf report\"",
				name);
	if ((u32)record_word(record, INFO_TYPE) != AUXTRACE_CS_ETM)
		return complain("%s: holds another kind of trace than CoreSight", name);
	if (version > INFO_VERSION_MAX)
		return complain("%s: CoreSight header version %llu is too new", name, version);
	rec->snapshot = record_word(record, INFO_SNAPSHOT);
	rec->pmu_type = record_word(record, INFO_CPUS) >> 32;
	attr = table_find(&rec->file.attrs, rec->pmu_type, 0);
	rec->has_timestamps |= attr && (attr->config & CONFIG_TIMESTAMP_N);

	for (u32 left = record_word(record, INFO_CPUS); left; left--) {
		size_t first = at + (version ? 3 : 2);
		u64 count = version ? record_word(record, at + 2) : ETM_WORDS;
		s32 cpu = (s32)record_word(record, at + 1);
		u64 magic = record_word(record, at);

		if (first <= words && magic != MAGIC_ETM4 && magic != MAGIC_ETE)
			return complain("%s: the tracer of CPU %d is not an ETMv4 or an ETE", name,
					cpu);
		if (first > words || count < ETM_WORDS || count > words - first)
			return complain("%s: the CoreSight header is damaged", name);
		at = first + count;
		add_tracer(rec, cpu, record, first, at, magic == MAGIC_ETE);
	}
	return 0;
}

static void add_copy(struct recording *rec, const struct record *record)
{
	struct aux_copy copy;
	s32 tid, cpu;

	if (record->len < 40 || !record->payload.size) {
		free(record->data);
		return;
	}
	tid = (s32)load32(record->body + 28);
	cpu = (s32)load32(record->body + 32);
	rec->per_thread = cpu == -1;
	rec->aux_bytes += record->payload.size;
	copy = (struct aux_copy){
		.ring = recording_ring(rec, cpu, tid),
		.position = record_word(record, 1),
		.bytes = record->payload,
		.data = record->data,
	};
	copies_add(&rec->copies, &copy);
	if (rec->snapshot)
		snapshots_note_block(&rec->snapshots, &copy);
}

static void add_build_id(struct recording *rec, const struct record *record)
{
	struct build_id id = { .len = BUILD_ID_MAX };
	struct image *image;
	char *path;

	if (record->len <= BUILD_ID_NAME)
		return;
	if (record->misc & BUILD_ID_HAS_SIZE)
		id.len = min_u64(record->body[4 + BUILD_ID_MAX], BUILD_ID_MAX);
	memcpy(id.bytes, record->body + 4, id.len);
	path = record_string(record, BUILD_ID_NAME);
	image = images_get(&rec->images, path, NULL);
	image->has_namesakes |= image->id.len &&
				memcmp(image->id.bytes, id.bytes, sizeof(id.bytes)) != 0;
	image->id = id;
	free(path);
}

/* Old files end after the third word, and have the record only if it is valid. */
static void read_time_conv(struct recording *rec, const struct record *record)
{
	u64 flags = record->len > 40 ? record_word(record, 5) : 1;

	rec->time_conv = (struct time_conv){
		.shift = record_word(record, 0),
		.mult = record_word(record, 1),
		.zero = record_word(record, 2),
		.cycles = record_word(record, 3),
		.mask = record_word(record, 4),
		.is_short = flags & 0xff00,
		.valid = (flags & 0xff) && record_word(record, 0) < 64 && record_word(record, 1),
	};
}

/* The mode of the first event is the recording's. */
static void read_id_index(struct recording *rec, const struct record *record)
{
	struct id_index_entry first;

	if (!record_id_index(record, 0, &first))
		return;
	rec->per_thread = (s32)first.cpu == -1;
	rec->cpu_wide = (s32)first.tid == -1;
}

static int preview_hw_id(struct recording *rec, const struct record *record)
{
	struct source source;

	if (!source_from_hw_id(&source, record_word(record, 0), record->cpu))
		return complain("%s: HW_ID version %llu is too new", rec->file.name,
				record_word(record, 0) >> 60);
	idmap_preview(&rec->ids, recording_ring(rec, record->cpu, record->tid), &source);
	rec->nr_assumed = 0;
	return 0;
}

/* Note what @record tells of the trace. On failure the cause has been printed. */
int recording_learn(struct recording *rec, const struct record *record)
{
	/* Workers may be reading what the headers have set. */
	if (rec->is_open &&
	    (record->type == RECORD_AUXTRACE_INFO || record->type == RECORD_TIME_CONV))
		return 0;
	switch (record->type) {
	case PERF_RECORD_AUX_OUTPUT_HW_ID:
		return preview_hw_id(rec, record);
	case PERF_RECORD_AUX:
		snapshots_note_record(&rec->snapshots,
				      recording_ring(rec, record->cpu, record->tid),
				      record_word(record, 0), record_word(record, 1),
				      record_word(record, 2));
		return 0;
	case RECORD_BUILD_ID:
		add_build_id(rec, record);
		return 0;
	case RECORD_ID_INDEX:
		read_id_index(rec, record);
		return 0;
	case RECORD_AUXTRACE_INFO:
		return read_info(rec, record);
	case RECORD_AUXTRACE:
		add_copy(rec, record);
		return 0;
	case RECORD_TIME_CONV:
		read_time_conv(rec, record);
		return 0;
	default:
		tasks_note(&rec->tasks, record);
		return 0;
	}
}

static void read_features(struct recording *rec)
{
	struct record_reader reader;
	struct record record;

	rec->images.release = perf_file_release(&rec->file);
	reader_start_feature(&reader, &rec->file, FEATURE_BUILD_ID);
	while (reader_next(&reader, &record))
		add_build_id(rec, &record);
	reader_stop(&reader);

	reader_start_feature(&reader, &rec->file, FEATURE_SIMPLEPERF_TASKS);
	while (reader_next(&reader, &record)) {
		record.moment = 0;
		tasks_note(&rec->tasks, &record);
	}
	reader_stop(&reader);
}

/* Without any HW_ID record, the IDs are those of the header. */
void recording_assume_ids(struct recording *rec)
{
	for (size_t i = 0; i < rec->nr_assumed; i++)
		idmap_preview(&rec->ids, rec->assumed[i].cpu, &rec->assumed[i]);
	rec->nr_assumed = 0;
}

/* A stream is read up to its CoreSight header, which comes in the first round. */
static bool has_read_enough(const struct recording *rec, const struct record *record)
{
	return rec->file.is_stream &&
	       (record->type == RECORD_AUXTRACE_INFO || record->type == RECORD_FINISHED_ROUND);
}

static int read_perf_data(struct recording *rec)
{
	struct record record = {};
	bool damaged;

	rounds_start(&rec->rounds, &rec->file);
	while (!has_read_enough(rec, &record) && rounds_next(&rec->rounds, &record))
		if (recording_learn(rec, &record))
			return -1;
	damaged = rec->rounds.reader.damaged || rec->file.cut_short;
	if (!rec->tracers.used && damaged)
		return complain("%s: truncated or damaged before the trace begins", rec->file.name);
	if (!rec->tracers.used)
		return complain("%s: holds no CoreSight trace; record with -e cs_etm//",
				rec->file.name);
	if (!rec->file.is_stream) {
		rounds_stop(&rec->rounds);
		versions_date(&rec->tasks.versions, rec->file.fd);
	}
	read_features(rec);
	copies_sort(&rec->copies);
	copies_sort(&rec->snapshots.unrolled);
	rec->tasks.loads_on_sight = rec->file.is_stream && !rec->cpu_wide;
	rec->is_open = true;
	return 0;
}

/* @live may be NULL. On failure the cause has been printed, and there is nothing to close. */
int recording_open_live(struct recording *rec, const char *name, const char *symfs,
			const char *buildid_dir, struct live *live)
{
	int fd = live ? live->fd : -1;

	*rec = (struct recording){
		.file = { .name = name, .fd = -1 },
		.live = live,
		.tasks.images = &rec->images,
	};
	images_init(&rec->images, symfs, buildid_dir);
	if (live) {
		rec->images.open_kept = live->open_kept;
		rec->images.keeper = live->context;
	}
	if (!live && is_folder(name) ? folder_read(rec, name) :
	    perf_file_open(&rec->file, name, fd) || read_perf_data(rec)) {
		recording_close(rec);
		return -1;
	}
	tasks_finish(&rec->tasks, rec->file.directory ?: live ? live->kernel_directory : NULL);
	return 0;
}

int recording_open(struct recording *rec, const char *name, const char *symfs,
		   const char *buildid_dir)
{
	return recording_open_live(rec, name, symfs, buildid_dir, NULL);
}

/* Complete the verdict with what the records tell, as opposed to the trace. */
void recording_judge(struct recording *rec)
{
	const struct perf_event_attr *attr = table_find(&rec->file.attrs, rec->pmu_type, 0);
	struct verdict *verdict = &rec->verdict;

	/* The trace of a filter and that of strobing look alike. */
	if (attr && ((attr->config1 & CONFIG1_STROBE) || (attr->config2 & CONFIG2_CONFIGID)))
		verdict->reasons = (verdict->reasons & ~WHY_FILTERED) | WHY_STROBED;
	if (perf_file_has_filter(&rec->file))
		verdict->reasons |= WHY_FILTERED;
	if (rec->tracers.used < perf_file_online_cpus(&rec->file))
		verdict->reasons |= WHY_SOME_CPUS;
	if (rec->live) {
		/* Its maker took the last snapshot when the program had nothing more to show. */
		verdict->reasons &= ~WHY_OUTRAN;
		rec->live->causes = verdict->causes;
		verdict->patched = __atomic_load_n(&rec->live->patched, __ATOMIC_ACQUIRE);
		verdict->reasons |= verdict->patched ? WHY_PATCHED : 0;
		for (size_t i = 0; i < rec->live->nr_latecomers; i++)
			verdict->untraced_threads +=
				!tasks_thread(&rec->tasks, rec->live->latecomers[i], 0);
		if (verdict->untraced_threads)
			verdict->reasons |= WHY_UNTRACED_THREADS | WHY_ESCAPED;
	}
	if (rec->snapshot)
		verdict->reasons |= WHY_SNAPSHOT;
	if (!verdict->instructions && !verdict->gaps)
		verdict->reasons |= WHY_EMPTY;
	if (rec->tasks.nr_forks && !rec->cpu_wide &&
	    (rec->per_thread || (attr && !attr->inherit))) {
		verdict->reasons |= WHY_UNTRACED_THREADS;
		verdict->untraced_threads = rec->tasks.nr_forks;
	}
}

void recording_close(struct recording *rec)
{
	verdict_free(&rec->verdict);
	folder_free(rec->folder);
	rounds_stop(&rec->rounds);
	copies_free(&rec->copies);
	snapshots_free(&rec->snapshots);
	free(rec->assumed);
	table_free(&rec->tracers);
	idmap_free(&rec->ids);
	tasks_free(&rec->tasks);
	images_free(&rec->images);
	perf_file_close(&rec->file);
}

void recording_sink_name(const struct recording *rec, u32 sink, char name[SINK_NAME_MAX])
{
	if (rec->folder && sink < rec->folder->nr_buffers)
		snprintf(name, SINK_NAME_MAX, "%s", rec->folder->buffers[sink].name);
	else
		sink_name(sink, name);
}
