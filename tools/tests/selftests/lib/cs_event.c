// SPDX-License-Identifier: GPL-2.0-only
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "cs_event.h"

#define TEXT_SIZE	64

void must(int ret, const char *what)
{
	if (ret < 0)
		errx(2, "%s: %s", what, strerror(-ret));
}

static int read_pmu_file(const char *dir, const char *name, char text[TEXT_SIZE])
{
	char path[PATH_MAX];
	int fd, ret;

	memset(text, 0, TEXT_SIZE);
	snprintf(path, sizeof(path), CS_PMU_DIR "/%s/%s", dir, name);
	fd = open(path, O_RDONLY);
	if (fd < 0)
		return -errno;
	ret = read(fd, text, TEXT_SIZE - 1) < 0 ? -errno : 0;
	close(fd);
	return ret;
}

int cs_pmu_number(const char *dir, const char *name, uint32_t *value)
{
	char text[TEXT_SIZE];
	int ret = read_pmu_file(dir, name, text);

	*value = strtoull(text, NULL, 0);
	return ret;
}

int cs_attr_init(struct perf_event_attr *attr)
{
	uint32_t type;
	int ret = cs_pmu_number(".", "type", &type);

	*attr = (struct perf_event_attr) {
		.type = type,
		.size = sizeof(*attr),
		.sample_period = 1,
		.sample_type = PERF_SAMPLE_TID | PERF_SAMPLE_CPU,
		.sample_id_all = 1,
		.disabled = 1,
		.exclude_kernel = 1,
		.exclude_hv = 1,
	};
	return ret;
}

int cs_attr_set(struct perf_event_attr *attr, const char *field, uint64_t value)
{
	__u64 *words[] = { &attr->config, &attr->config1, &attr->config2, &attr->config3 };
	unsigned long word, low, high;
	char text[TEXT_SIZE], *end;
	uint64_t max;
	int ret;

	ret = read_pmu_file("format", field, text);
	if (ret)
		return ret;

	/* "config:8" or "config2:0-31" */
	word = strtoul(text + strlen("config"), &end, 10);
	low = strtoul(end + 1, &end, 10);
	high = *end == '-' ? strtoul(end + 1, NULL, 10) : low;
	if (word > 3 || low > high || high > 63)
		return -EINVAL;

	max = UINT64_MAX >> (63 - (high - low));
	if (value > max)
		return -ERANGE;
	*words[word] = (*words[word] & ~(max << low)) | value << low;
	return 0;
}

int cs_attr_set_sink(struct perf_event_attr *attr, const char *sink)
{
	uint32_t id;
	int ret = cs_pmu_number("sinks", sink, &id);

	return ret ? ret : cs_attr_set(attr, "sinkid", id);
}

int cs_event_open_in(struct cs_event *event, struct perf_event_attr *attr, pid_t pid, int cpu,
		     int leader)
{
	*event = (struct cs_event) {
		.fd = (int)syscall(SYS_perf_event_open, attr, pid, cpu, leader,
				   PERF_FLAG_FD_CLOEXEC),
	};
	return event->fd < 0 ? -errno : 0;
}

int cs_event_open(struct cs_event *event, struct perf_event_attr *attr, pid_t pid, int cpu)
{
	return cs_event_open_in(event, attr, pid, cpu, -1);
}

int cs_event_map(struct cs_event *event, size_t data_pages, size_t aux_pages, bool snapshot)
{
	size_t page_size = getpagesize();
	void *map;

	event->map_size = (data_pages + 1) * page_size;
	map = mmap(NULL, event->map_size, PROT_READ | PROT_WRITE, MAP_SHARED, event->fd, 0);
	if (map == MAP_FAILED)
		return -errno;
	event->page = map;

	event->aux_size = aux_pages * page_size;
	event->page->aux_offset = event->map_size;
	event->page->aux_size = event->aux_size;
	map = mmap(NULL, event->aux_size, PROT_READ | (snapshot ? 0 : PROT_WRITE), MAP_SHARED,
		   event->fd, (off_t)event->map_size);
	if (map == MAP_FAILED)
		return -errno;
	event->aux = map;
	return 0;
}

int cs_event_enable(struct cs_event *event)
{
	return ioctl(event->fd, PERF_EVENT_IOC_ENABLE, 0) ? -errno : 0;
}

int cs_event_disable(struct cs_event *event)
{
	return ioctl(event->fd, PERF_EVENT_IOC_DISABLE, 0) ? -errno : 0;
}

int cs_event_filter(struct cs_event *event, const char *filter)
{
	return ioctl(event->fd, PERF_EVENT_IOC_SET_FILTER, filter) ? -errno : 0;
}

void cs_event_close(struct cs_event *event)
{
	if (event->aux)
		munmap(event->aux, event->aux_size);
	if (event->page)
		munmap(event->page, event->map_size);
	if (event->fd >= 0)
		close(event->fd);
	*event = (struct cs_event) { .fd = -1 };
}

static void ring_copy(const struct cs_event *event, uint64_t from, void *to, size_t size)
{
	const uint8_t *ring = (const uint8_t *)event->page + event->page->data_offset;

	for (size_t i = 0; i < size; i++)
		((uint8_t *)to)[i] = ring[(from + i) % event->page->data_size];
}

bool cs_event_next(struct cs_event *event, struct cs_record *record)
{
	uint64_t tail = event->page->data_tail;
	struct perf_event_header header;
	uint64_t body[4];

	if (tail == __atomic_load_n(&event->page->data_head, __ATOMIC_ACQUIRE))
		return false;

	ring_copy(event, tail, &header, sizeof(header));
	ring_copy(event, tail + sizeof(header), body, sizeof(body));
	__atomic_store_n(&event->page->data_tail, tail + header.size, __ATOMIC_RELEASE);

	*record = (struct cs_record) { .type = header.type };
	if (header.type == PERF_RECORD_AUX) {
		record->aux_offset = body[0];
		record->aux_size = body[1];
		record->aux_flags = body[2];
		record->tid = (pid_t)(body[3] >> 32);
	} else if (header.type == PERF_RECORD_AUX_OUTPUT_HW_ID) {
		record->trace_id = body[0] & 0xff;
	}
	return true;
}

unsigned int cs_frame_count(const uint8_t *frame, unsigned int id, uint64_t bytes[CS_NR_IDS])
{
	for (int i = 0; i < CS_FRAME_SIZE; i += 2) {
		bool late = frame[CS_FRAME_SIZE - 1] >> (i / 2) & 1;
		unsigned int old = id;

		if (frame[i] & 1)
			id = frame[i] >> 1;
		else
			bytes[id]++;
		if (i < CS_FRAME_SIZE - 2)
			bytes[late ? old : id]++;
	}
	return id;
}
