// SPDX-License-Identifier: GPL-2.0-only
/* The perf.data that "perf record -a -S -e cs_etm//k" would have made of the same trace. */
#include <limits.h>
#include <stdlib.h>

#include "blackbox/region.h"
#include "perfdata/records.h"
#include "trace/tracer.h"

#define PMU_TYPE		PERF_TYPE_MAX
#define SAMPLE_TYPE		(PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | \
				 PERF_SAMPLE_CPU | PERF_SAMPLE_IDENTIFIER)
#define CONFIG_CONTEXT_ID	BIT(14)
#define CONFIG_VMID		BIT(15)
#define CONFIG_TIMESTAMP	BIT(28)
#define INFO_VERSION		2
#define TRACE_ID_UNUSED		BIT(31)		/* see the HW_ID records */
#define HW_ID_VERSION		BIT(56)
#define BUILD_ID_HAS_SIZE	BIT(15)
#define TIME_SHIFT		24
#define FEATURE_ARCH		6
#define FEATURE_AUXTRACE	18

struct writer {
	const struct box *box;
	const struct csperf_box_entry *entries;
	struct buf file, index;
	size_t record;		/* where the one in hand begins */
	u64 time;
	u32 nr_traced, nr_online;
};

#define PUT(buf, ...) buf_add(buf, (const u64[]){ __VA_ARGS__ }, sizeof((u64[]){ __VA_ARGS__ }))

static u64 pair(u32 first, u32 second)
{
	return (u64)second << 32 | first;
}

/* At most @len bytes of @text, and zeros up to a multiple of 8. */
static void put_text(struct buf *buf, const char *text, size_t len)
{
	len = strnlen(text, len);
	buf_add(buf, text, len);
	buf_add(buf, &(u64){ 0 }, 8 - len % 8);
}

static void begin(struct writer *w, u32 type, u16 misc)
{
	w->record = w->file.len;
	PUT(&w->file, pair(type, misc));
}

static void end(struct writer *w)
{
	u16 size = w->file.len - w->record;

	memcpy(w->file.data + w->record + offsetof(struct perf_event_header, size), &size, 2);
}

/* A record of the kernel's. The ID of a CPU's event is its number and one. */
static void end_on(struct writer *w, u32 cpu)
{
	w->time++;
	PUT(&w->file, ~0ULL, w->time, cpu, cpu + 1);
	end(w);
}

static void put_info(struct writer *w)
{
	begin(w, RECORD_AUXTRACE_INFO, 0);
	PUT(&w->file, AUXTRACE_CS_ETM, INFO_VERSION, pair(w->nr_traced, PMU_TYPE), true);
	for (u32 i = 0; i < w->box->header->nr_entries; i++) {
		const struct csperf_tracer_regs *regs = &w->entries[i].cpu.regs;
		bool ete = tracer_is_ete(&(struct tracer){ .devarch = regs->devarch });
		/* An ETE has VMIDOPT fixed. perf would take the kernel for a guest. */
		u32 configr = regs->configr & CONFIGR_VMID ? regs->configr :
			      regs->configr & ~CONFIGR_VMID_IS_PID;

		if (!w->entries[i].cpu.trace_id)
			continue;
		PUT(&w->file, ete ? MAGIC_ETE : MAGIC_ETM4, i, 8 + ete, configr,
		    w->entries[i].cpu.trace_id | TRACE_ID_UNUSED, regs->idr0, regs->idr1,
		    regs->idr2, regs->idr8, regs->authstatus);
		if (ete)
			PUT(&w->file, regs->devarch);
		PUT(&w->file, regs->ts_source);
	}
	end(w);
}

static void put_machine(struct writer *w)
{
	const struct csperf_box_header *header = w->box->header;
	const struct csperf_box_item *text = box_next(w->box, NULL, CSPERF_BOX_CODE);

	begin(w, RECORD_ID_INDEX, 0);
	PUT(&w->file, header->nr_entries);
	for (u32 i = 0; i < header->nr_entries; i++)
		PUT(&w->file, i + 1, i, i, ~0ULL);
	end(w);

	begin(w, RECORD_TIME_CONV, 0);
	PUT(&w->file, TIME_SHIFT, (1000000000ULL << TIME_SHIFT) / (header->counter_hz ?: 1), 0, 0,
	    0, !!header->counter_hz);
	end(w);
	put_info(w);

	begin(w, PERF_RECORD_MMAP, PERF_RECORD_MISC_KERNEL);
	PUT(&w->file, pair(-1, 0), text->address, ~0ULL - text->address, text->address);
	put_text(&w->file, "[kernel.kallsyms]_stext", PATH_MAX);
	end_on(w, 0);
}

static void put_cpu(struct writer *w, u32 index)
{
	const struct csperf_box_cpu *cpu = &w->entries[index].cpu;

	if (cpu->halted && cpu->tid > 0) {
		begin(w, PERF_RECORD_COMM, 0);
		PUT(&w->file, pair(cpu->pid, cpu->tid));
		put_text(&w->file, cpu->comm, sizeof(cpu->comm) - 1);
		end_on(w, index);
	}
	begin(w, PERF_RECORD_AUX_OUTPUT_HW_ID, 0);
	PUT(&w->file, HW_ID_VERSION | (u64)w->entries[cpu->ring].ring.sink_id << 8 | cpu->trace_id);
	end_on(w, index);
}

static void put_aux(struct writer *w, u32 cpu, u64 head, u64 size, u64 flags)
{
	begin(w, PERF_RECORD_AUX, 0);
	PUT(&w->file, head, size, flags | PERF_AUX_FLAG_OVERWRITE);
	end_on(w, cpu);
}

/* A ring's trace is in the buffer of its first CPU. */
static void put_ring(struct writer *w, u32 ring, const struct box_trace *trace)
{
	u64 raw = w->entries[ring].ring.flags & CSPERF_BOX_RAW ?
		  PERF_AUX_FLAG_CORESIGHT_FORMAT_RAW : 0;
	u64 head = 0;
	u32 cpu = 0;

	while (cpu < w->box->header->nr_entries && !box_feeds(w->box, cpu, ring))
		cpu++;
	for (size_t i = 0; i < ARRAY_SIZE(trace->parts) && cpu < w->box->header->nr_entries; i++) {
		const struct buf *part = &trace->parts[i];
		size_t padding = -part->len % 8;

		if (!part->len)
			continue;
		if (head)
			put_aux(w, cpu, head, 0, raw | PERF_AUX_FLAG_PARTIAL |
				CSPERF_GAP_FAULT << CSPERF_AUX_GAP_SHIFT);
		put_aux(w, cpu, head + part->len, part->len, raw);
		begin(w, RECORD_AUXTRACE, 0);
		PUT(&w->file, part->len + padding, head, w->time, pair(cpu, -1), cpu);
		end(w);
		PUT(&w->index, w->record, w->file.len - w->record);
		buf_add(&w->file, part->data, part->len);
		buf_add(&w->file, &(u64){ 0 }, padding);
		head += part->len + padding;
	}
}

static void put_build_id(struct writer *w, const char *name, const u8 *bytes, u8 len)
{
	u8 id[BUILD_ID_MAX + 4] = { [BUILD_ID_MAX] = len };

	if (!len || len > BUILD_ID_MAX)
		return;
	memcpy(id, bytes, len);
	begin(w, 0, PERF_RECORD_MISC_KERNEL | BUILD_ID_HAS_SIZE);
	buf_add(&w->file, &(s32){ -1 }, sizeof(s32));
	buf_add(&w->file, id, sizeof(id));
	put_text(&w->file, name, PATH_MAX);
	end(w);
}

static void put_string(struct writer *w, const char *text, size_t len)
{
	buf_add(&w->file, &(u32){ (strnlen(text, len) | 7) + 1 }, sizeof(u32));
	put_text(&w->file, text, len);
}

static void put_feature(struct writer *w, unsigned int feature, const struct build_id *kernel)
{
	const struct csperf_box_header *header = w->box->header;
	const struct csperf_box_item *item = NULL;

	switch (feature) {
	case FEATURE_BUILD_ID:
		put_build_id(w, "[kernel.kallsyms]", kernel->bytes, kernel->len);
		while ((item = box_next(w->box, item, CSPERF_BOX_OBJECT))) {
			const struct csperf_box_object *module = box_item_bytes(item);
			char *name = format("[%.*s]", (int)sizeof(module->name), module->name);

			put_build_id(w, name, module->build_id, module->build_id_size);
			free(name);
		}
		break;
	case FEATURE_OSRELEASE:
		put_string(w, header->release, sizeof(header->release));
		break;
	case FEATURE_ARCH:
		put_string(w, "aarch64", PATH_MAX);
		break;
	case FEATURE_NRCPUS:
		PUT(&w->file, pair(header->nr_entries, w->nr_online));
		break;
	default:
		PUT(&w->file, w->index.len / sizeof(struct extent));
		buf_add(&w->file, w->index.data, w->index.len);
	}
}

/* Returns the bits of those that it has written. */
static u64 put_features(struct writer *w, const struct build_id *kernel)
{
	static const unsigned int features[] = {
		FEATURE_BUILD_ID, FEATURE_OSRELEASE, FEATURE_ARCH, FEATURE_NRCPUS, FEATURE_AUXTRACE,
	};
	struct extent table[ARRAY_SIZE(features)] = {};
	size_t start = w->file.len;
	u64 bits = 0;

	buf_add(&w->file, table, sizeof(table));
	for (size_t i = 0; i < ARRAY_SIZE(features); i++) {
		table[i].offset = w->file.len;
		put_feature(w, features[i], kernel);
		table[i].size = w->file.len - table[i].offset;
		bits |= BIT(features[i]);
	}
	memcpy(w->file.data + start, table, sizeof(table));
	return bits;
}

static void put_event(struct writer *w, struct file_header *header)
{
	struct perf_event_attr attr = {
		.type = PMU_TYPE,
		.size = sizeof(attr),
		.sample_period = 1,
		.sample_type = SAMPLE_TYPE,
		.exclude_user = true,
		.sample_id_all = true,
	};
	struct extent ids = { w->file.len, w->box->header->nr_entries * sizeof(u64) };

	for (u32 i = 0; i < w->box->header->nr_entries; i++) {
		const struct csperf_box_cpu *cpu = &w->entries[i].cpu;

		PUT(&w->file, i + 1);
		w->nr_traced += !!cpu->trace_id;
		w->nr_online += cpu->online;
		attr.config |= (cpu->regs.configr & CONFIGR_TIMESTAMPS ? CONFIG_TIMESTAMP : 0) |
			       (cpu->regs.configr & CONFIGR_CONTEXT_ID ? CONFIG_CONTEXT_ID : 0) |
			       (cpu->regs.configr & CONFIGR_VMID ? CONFIG_VMID : 0);
	}
	header->attr_size = sizeof(attr) + sizeof(ids);
	header->attrs = (struct extent){ w->file.len, header->attr_size };
	buf_add(&w->file, &attr, sizeof(attr));
	buf_add(&w->file, &ids, sizeof(ids));
}

/* @traces has one for each entry of the header. The region must have some code. */
struct buf box_make_perf_data(const struct box *box, const struct box_trace *traces,
			      const struct build_id *kernel)
{
	struct file_header header = { .magic = PERF_MAGIC, .size = sizeof(header) };
	struct writer w = { .box = box, .entries = box->header->entries };

	buf_add(&w.file, &header, sizeof(header));
	put_event(&w, &header);
	header.data.offset = w.file.len;
	put_machine(&w);
	for (u32 i = 0; i < box->header->nr_entries; i++)
		if (w.entries[i].cpu.trace_id)
			put_cpu(&w, i);
	for (u32 i = 0; i < box->header->nr_entries; i++)
		put_ring(&w, i, &traces[i]);
	header.data.size = w.file.len - header.data.offset;
	header.features[0] = put_features(&w, kernel);
	memcpy(w.file.data, &header, sizeof(header));
	free(w.index.data);
	return w.file;
}
