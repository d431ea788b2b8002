/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * cs_etm events without the perf tool. Functions that return int give 0 or a
 * negative errno, and print nothing.
 */
#ifndef SELFTESTS_CS_EVENT_H
#define SELFTESTS_CS_EVENT_H

#include <linux/perf_event.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

#define CS_PMU_DIR	"/sys/bus/event_source/devices/cs_etm"
#define CS_FRAME_SIZE	16
#define CS_NR_IDS	128

struct cs_event {
	int fd;
	struct perf_event_mmap_page *page;
	size_t map_size;
	uint8_t *aux;
	size_t aux_size;
};

/* A record of the data ring. Which fields are set depends on the type. */
struct cs_record {
	uint32_t type;
	uint64_t aux_offset, aux_size, aux_flags; /* AUX */
	pid_t tid;				/* AUX */
	uint32_t trace_id;			/* HW_ID */
};

/* Exit with status 2 and a message if @ret is an error. */
void must(int ret, const char *what);

/* Read a number from a file of the PMU's, such as "cpu0/trcidr" and "trcidr0". */
int cs_pmu_number(const char *dir, const char *name, uint32_t *value);

/* A disabled event that traces user space to the default sink. */
int cs_attr_init(struct perf_event_attr *attr);
/* Set a field that the PMU publishes in format/. */
int cs_attr_set(struct perf_event_attr *attr, const char *field, uint64_t value);
int cs_attr_set_sink(struct perf_event_attr *attr, const char *sink);

int cs_event_open(struct cs_event *event, struct perf_event_attr *attr, pid_t pid, int cpu);
/* The same, in the group of the file descriptor @leader. */
int cs_event_open_in(struct cs_event *event, struct perf_event_attr *attr, pid_t pid, int cpu,
		     int leader);
/* Both sizes are powers of two. A snapshot buffer is overwritten when full. */
int cs_event_map(struct cs_event *event, size_t data_pages, size_t aux_pages, bool snapshot);
int cs_event_enable(struct cs_event *event);
int cs_event_disable(struct cs_event *event);
int cs_event_filter(struct cs_event *event, const char *filter);
void cs_event_close(struct cs_event *event);

/* Take the next record, if there is one. */
bool cs_event_next(struct cs_event *event, struct cs_record *record);

/*
 * Add up a formatter frame's bytes by trace ID. Padding, and bytes that come
 * before any ID, count under ID 0. Takes and returns the current ID.
 */
unsigned int cs_frame_count(const uint8_t *frame, unsigned int id, uint64_t bytes[CS_NR_IDS]);

#endif /* SELFTESTS_CS_EVENT_H */
