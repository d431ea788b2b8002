// SPDX-License-Identifier: GPL-2.0-only
#include <stdio.h>
#include <stdlib.h>

#include "input/folder.h"
#include "input/recording.h"
#include "perfdata/repeats.h"

#define AUXTRACE_CS_ETM		3
#define AUXTRACE_ARM_SPE	4
#define INFO_VERSION_MAX	2
#define MAGIC_ETM4		0x4040404040404040ULL
#define MAGIC_ETE		0x5050505050505050ULL
#define BUILD_ID_HAS_SIZE	BIT(15)
#define BUILD_ID_NAME		28
#define COPY_ALIGN		8
#define CONFIG1_STROBE		0xffffffffULL
#define CONFIG2_CONFIGID	0xffffffff00000000ULL	/* the one configuration strobes */

/* The words that AUXTRACE_INFO has first, and those that it has for each tracer. */
enum { INFO_TYPE, INFO_VERSION, INFO_CPUS, INFO_SNAPSHOT, INFO_WORDS };
enum { ETM_CONFIGR, ETM_TRACEIDR, ETM_IDR0, ETM_IDR1, ETM_IDR2, ETM_IDR8, ETM_AUTH, ETM_WORDS };

struct first_pass {
	struct recording *rec;
	struct source *assumed;		/* the IDs that hold if there is no HW_ID */
	size_t nr_assumed;
	bool announced;
};

/* After the words that all have come ETE's DEVARCH, and then the source of timestamps. */
static void add_tracer(struct first_pass *pass, s32 cpu, const struct record *record, size_t at,
		       size_t end, bool has_devarch)
{
	struct tracer *tracer = table_obtain(&pass->rec->tracers, cpu, 0, sizeof(*tracer));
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
	pass->rec->has_timestamps |= !!(tracer->configr & CONFIGR_TIMESTAMPS);
	pass->assumed = grow(pass->assumed, pass->nr_assumed, sizeof(*pass->assumed));
	pass->assumed[pass->nr_assumed++] =
		(struct source){ cpu, SINK_UNKNOWN, record_word(record, at + ETM_TRACEIDR) & 0x7f };
}

static int read_info(struct first_pass *pass, const struct record *record)
{
	const char *name = pass->rec->file.name;
	u64 version = record_word(record, INFO_VERSION);
	size_t at = INFO_WORDS, words = record->len / 8;

	if ((u32)record_word(record, INFO_TYPE) == AUXTRACE_ARM_SPE)
		return complain("%s: holds Arm SPE samples, not trace; use \"perf report\"",
				name);
	if ((u32)record_word(record, INFO_TYPE) != AUXTRACE_CS_ETM)
		return complain("%s: holds another kind of trace than CoreSight", name);
	if (version > INFO_VERSION_MAX)
		return complain("%s: CoreSight header version %llu is too new", name, version);
	pass->rec->snapshot = record_word(record, INFO_SNAPSHOT);
	pass->rec->pmu_type = record_word(record, INFO_CPUS) >> 32;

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
		add_tracer(pass, cpu, record, first, at, magic == MAGIC_ETE);
	}
	return 0;
}

static void add_copy(struct recording *rec, const struct record *record)
{
	s32 tid, cpu;

	if (record->len < 40 || !record->payload.size)
		return;
	tid = (s32)load32(record->body + 28);
	cpu = (s32)load32(record->body + 32);
	rec->per_thread = cpu == -1;
	rec->aux_bytes += record->payload.size;
	rec->copies = grow(rec->copies, rec->nr_copies, sizeof(*rec->copies));
	rec->copies[rec->nr_copies++] = (struct aux_copy){
		.ring = recording_ring(rec, cpu, tid),
		.position = record_word(record, 1),
		.bytes = record->payload,
	};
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

static int preview_hw_id(struct first_pass *pass, const struct record *record)
{
	struct recording *rec = pass->rec;
	struct source source;

	if (!source_from_hw_id(&source, record_word(record, 0), record->cpu))
		return complain("%s: HW_ID version %llu is too new", rec->file.name,
				record_word(record, 0) >> 60);
	idmap_preview(&rec->ids, recording_ring(rec, record->cpu, record->tid), &source);
	pass->announced = true;
	return 0;
}

static int take_record(struct first_pass *pass, const struct record *record)
{
	struct recording *rec = pass->rec;

	switch (record->type) {
	case PERF_RECORD_AUX_OUTPUT_HW_ID:
		return preview_hw_id(pass, record);
	case RECORD_BUILD_ID:
		add_build_id(rec, record);
		return 0;
	case RECORD_ID_INDEX:
		read_id_index(rec, record);
		return 0;
	case RECORD_AUXTRACE_INFO:
		return read_info(pass, record);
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

static int by_position(const void *left, const void *right)
{
	const struct aux_copy *a = left, *b = right;

	return a->ring != b->ring ? compare(a->ring, b->ring) : compare(a->position, b->position);
}

static int read_records(struct recording *rec)
{
	struct first_pass pass = { .rec = rec };
	struct record_reader reader;
	struct record record;
	int err = 0;

	find_repeats(&rec->file);
	reader_start(&reader, &rec->file);
	while (!err && reader_next(&reader, &record))
		err = take_record(&pass, &record);
	reader_stop(&reader);

	for (size_t i = 0; i < pass.nr_assumed && !pass.announced; i++)
		idmap_preview(&rec->ids, pass.assumed[i].cpu, &pass.assumed[i]);
	free(pass.assumed);

	if (err || rec->tracers.used)
		return err;
	if (reader.damaged || rec->file.cut_short)
		return complain("%s: truncated or damaged before the trace begins", rec->file.name);
	return complain("%s: holds no CoreSight trace; record with -e cs_etm//", rec->file.name);
}

static int read_perf_data(struct recording *rec, const char *name)
{
	if (perf_file_open(&rec->file, name) || read_records(rec))
		return -1;
	read_features(rec);
	sort(rec->copies, rec->nr_copies, sizeof(*rec->copies), by_position);
	return 0;
}

/* On failure the cause has been printed, and there is nothing to close. */
int recording_open(struct recording *rec, const char *name, const char *symfs,
		   const char *buildid_dir)
{
	*rec = (struct recording){
		.file = { .name = name, .fd = -1 },
		.tasks.images = &rec->images,
	};
	images_init(&rec->images, symfs, buildid_dir);
	if (is_folder(name) ? folder_read(rec, name) : read_perf_data(rec, name)) {
		recording_close(rec);
		return -1;
	}
	tasks_finish(&rec->tasks, rec->file.directory);
	return 0;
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
	free(rec->copies);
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

static const struct aux_copy *copy_after(const struct recording *rec, s32 ring, u64 position)
{
	size_t low = 0, high = rec->nr_copies;

	while (low < high) {
		size_t middle = low + (high - low) / 2;
		const struct aux_copy *copy = &rec->copies[middle];

		if (copy->ring != ring ? (u64)copy->ring < (u64)ring :
					 copy->position + copy->bytes.size <= position)
			low = middle + 1;
		else
			high = middle;
	}
	return low < rec->nr_copies && rec->copies[low].ring == ring ? &rec->copies[low] : NULL;
}

/*
 * The first copy of @ring that has bytes at or after @start, for the AUX record
 * that ends at @end, or NULL.
 *
 * perf pads a copy and does not say by how much. But it copies up to the end of
 * a record, so one that starts in the last word and runs on is not in this copy.
 */
const struct aux_copy *recording_copy_for(const struct recording *rec, s32 ring, u64 start, u64 end)
{
	const struct aux_copy *copy = copy_after(rec, ring, start);
	u64 limit;

	if (!copy || copy->position >= start)
		return copy;
	limit = copy->position + copy->bytes.size;
	return limit - start < COPY_ALIGN && end > limit ? copy_after(rec, ring, limit) : copy;
}
