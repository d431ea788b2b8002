// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "file.h"
#include "machine/doctor.h"
#include "machine/machine.h"
#include "machine/runs.h"
#include "perfdata/records.h"
#include "trace/tracer.h"

#define DATA_PAGES	16
#define AUX_BYTES	BIT(21)
#define MAX_RUN		BIT(28)
#define MMAP2_INODE	48	/* with the header */
#define CONTEXTID1	14	/* the bit in the attribute; the next asks for the ID of EL2 */

static void add_record(struct buf *to, u32 type, const void *body, size_t len)
{
	struct perf_event_header header = { type, 0, sizeof(header) + len };

	buf_add(to, &header, sizeof(header));
	buf_add(to, body, len);
}

static u64 read_register(int cpu, const char *name)
{
	char *text = machine_text(&(struct machine){ .root = "" }, PMU_DIR "/cpu%d/%s", cpu, name);
	u64 value = text ? strtoull(text, NULL, 0) : 0;

	free(text);
	return value;
}

/* The trace ID is left to the HW_ID record. */
static void add_tracer(struct runs *runs, const struct perf_event_attr *attr)
{
	int cpu = runs->cpu;
	u64 configr = attr->config & BIT(CONTEXTID1) ? CONFIGR_CONTEXT_ID :
						       CONFIGR_VMID | CONFIGR_VMID_IS_PID;
	const u64 info[] = {
		AUXTRACE_CS_ETM, 2, (u64)attr->type << 32 | 1, 0, MAGIC_ETE, cpu, 8,
		configr, 0, read_register(cpu, "trcidr/trcidr0"),
		read_register(cpu, "trcidr/trcidr1"), read_register(cpu, "trcidr/trcidr2"),
		read_register(cpu, "trcidr/trcidr8"), 0, read_register(cpu, "mgmt/trcdevarch"),
	};

	add_record(&runs->head, RECORD_AUXTRACE_INFO, info, sizeof(info));
}

static struct perf_event_attr trace_attr(void)
{
	const struct machine machine = { .root = "" };
	char *field = machine_text(&machine, PMU_DIR "/format/contextid");
	struct perf_event_attr attr = {
		.type = take_number(machine_text(&machine, PMU_DIR "/type"), -1),
		.size = sizeof(attr),
		.config = BIT(CONTEXTID1 + (field && strstr(field, "15"))),
		.sample_type = PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_CPU,
		.disabled = 1,
		.inherit = 1,
		.exclude_kernel = 1,
		.exclude_hv = 1,
		.mmap = 1,
		.comm = 1,
		.enable_on_exec = 1,
		.task = 1,
		.sample_id_all = 1,
		.mmap2 = 1,
		.comm_exec = 1,
		.aux_watermark = AUX_BYTES / 4,
	};

	free(field);
	return attr;
}

/* perf's core swaps the events of a parent and a child that has them all. Have one more. */
static int keep_own_event(void)
{
	struct perf_event_attr attr = DUMMY_ATTR();
	struct event_ring unused;

	return ring_open(&unused, &attr, 0, -1, 0, 0);
}

/* The path goes by a descriptor, as the kernel would split one with a space or a comma. */
static int set_filter(struct runs *runs, int object)
{
	struct stat st = {};
	char *filter;
	int err;

	fstat(object, &st);
	runs->inode = st.st_ino;
	filter = format("filter 0/%#llx@/proc/self/fd/%d", (u64)st.st_size, object);
	err = ioctl(runs->ring.fd, PERF_EVENT_IOC_SET_FILTER, filter) ? errno : 0;
	free(filter);
	return err;
}

/* Bind us and our children to the present CPU, and trace the code of @object there. */
int runs_start(struct runs *runs, const char *object)
{
	const u64 start[] = { PERF_MAGIC, 2 * sizeof(u64) };
	struct perf_event_attr attr = trace_attr();
	cpu_set_t cpus = {};
	u64 size;
	int fd = file_open_regular(object, &size), err;

	if (fd < 0)
		return complain("%s: %s", object, strerror(errno));
	*runs = (struct runs){ .cpu = sched_getcpu(), .file = memfd_create("run", MFD_CLOEXEC) };
	CPU_SET(runs->cpu, &cpus);
	sched_setaffinity(0, sizeof(cpus), &cpus);
	err = keep_own_event();
	err = err ?: ring_open(&runs->ring, &attr, 0, runs->cpu, DATA_PAGES, AUX_BYTES);
	err = err ?: set_filter(runs, fd);
	close(fd);
	if (err) {
		complain("cannot trace: %s", strerror(err));
		doctor_tell_problems();
		return -1;
	}
	buf_add(&runs->head, start, sizeof(start));
	add_record(&runs->head, RECORD_HEADER_ATTR, &attr, sizeof(attr));
	add_tracer(runs, &attr);
	return 0;
}

static void add_trace(struct runs *runs)
{
	struct aux_record aux = aux_record_of(&runs->record);
	const u64 copy[] = { aux.size, aux.offset, 0, 0, runs->cpu };

	add_record(&runs->body, RECORD_AUXTRACE, copy, sizeof(copy));
	ring_take_trace(&runs->ring, &runs->record, &runs->body);
}

/* To be called whenever the ring's descriptor is readable. */
void runs_collect(struct runs *runs)
{
	struct buf *record = &runs->record;

	while (ring_next(&runs->ring, record)) {
		u32 type = load32(record->data);
		size_t before = runs->body.len;

		/* The decoder would load each library that is called, and none is traced. */
		if (type == PERF_RECORD_MMAP2 && load64(record->data + MMAP2_INODE) != runs->inode)
			continue;
		/* That comes once for the buffer, and each run needs it. */
		buf_add(type == PERF_RECORD_AUX_OUTPUT_HW_ID ? &runs->head : &runs->body,
			record->data, record->len);
		if (type == PERF_RECORD_AUX)
			add_trace(runs);
		if (before > MAX_RUN)
			runs->body.len = before;
	}
}

/* Put all since the last call into the file. Returns whether it has fitted. */
bool runs_end_run(struct runs *runs)
{
	bool fits;

	runs_collect(runs);
	fits = runs->body.len <= MAX_RUN && !ftruncate(runs->file, 0) &&
	       !lseek(runs->file, 0, SEEK_SET) &&
	       file_write(runs->file, runs->head.data, runs->head.len) &&
	       file_write(runs->file, runs->body.data, runs->body.len);
	runs->body.len = 0;
	return fits;
}
