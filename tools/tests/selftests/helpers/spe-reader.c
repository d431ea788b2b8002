// SPDX-License-Identifier: GPL-2.0-only
/*
 * Profile a loop of this program's own, and read the AUX buffer by its head alone:
 * what is new lies between the previous head and this one, and if that is more
 * than the buffer holds, the buffer's worth that ends at this one.
 *
 * Each turn of the loop loads from an address that counts the turns,
 * so the records must show a rising series with no hole. Prints a line for each
 * look at the buffer, and then "ok" or what was wrong.
 *
 * usage: spe-reader snapshot|stream KIB SAMPLES...
 *        spe-reader open [FIELD=VALUE]...	(fields of the attribute)
 */
#include <err.h>
#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "cs_event.h"

#define SPE_TYPE	"/sys/bus/event_source/devices/arm_spe_0/type"
#define PERIOD		1024
/* The loop has three instructions, so every third sample falls on its load. */
#define TURNS_PER_LOAD	(PERIOD + 1UL)
#define AREA_SIZE	(16UL << 20)

#define PACKET_END	0x01
#define PACKET_TIME	0x71
#define PACKET_PC	0xb0
#define PACKET_ADDRESS	0xb2

struct reader {
	struct cs_event event;
	uint8_t *area;
	uint64_t head;		/* at the previous look */
	uint64_t turns;		/* so far */
	uint64_t last;		/* the turn of the newest sample */
	bool may_skip;		/* the next sample need not follow that one */
	unsigned long records, samples, bytes;
};

static void walk(struct reader *r, unsigned long turns)
{
	uint8_t *next = r->area + r->turns;

	if (!turns || turns > AREA_SIZE - r->turns)
		errx(2, "bad number of samples");
	r->turns += turns;
	asm volatile("1:	ldrb	w9, [%0], #1\n"
		     "	subs	%1, %1, #1\n"
		     "	b.ne	1b"
		     : "+r" (next), "+r" (turns) : : "x9", "cc", "memory");
}

static void wrong(const char *what)
{
	printf("%s\n", what);
	exit(1);
}

static uint8_t byte_at(const struct reader *r, uint64_t pos)
{
	return r->event.aux[pos % r->event.aux_size];
}

/*
 * A fault on a new page and the code between two walks shift the samples by a few
 * instructions. One record too few or too many makes a far larger difference.
 */
static void take_sample(struct reader *r, uint64_t turn)
{
	if (r->last && turn <= r->last)
		wrong("a record came twice, or out of order");
	if (!r->may_skip && turn - r->last >= 2 * TURNS_PER_LOAD)
		wrong("a record is missing");
	r->may_skip = false;
	r->last = turn;
	r->samples++;
}

/* Returns the position after the record. */
static uint64_t read_record(struct reader *r, uint64_t pos, uint64_t end)
{
	uint64_t start = pos, address = 0;
	uint8_t header = byte_at(r, pos);

	if (header != PACKET_PC)
		wrong("a record has no beginning");
	while (header != PACKET_END && header != PACKET_TIME) {
		uint64_t payload = 0;

		header = byte_at(r, pos++);
		for (unsigned int i = 0; header > PACKET_END && i < 1U << (header >> 4 & 3); i++)
			payload |= (uint64_t)byte_at(r, pos++) << 8 * i;
		if (pos > end)
			wrong("a record has no end");
		if (header == PACKET_ADDRESS)
			address = payload;
	}
	r->records++;
	r->bytes += pos - start;
	if (address - (uintptr_t)r->area < AREA_SIZE)
		take_sample(r, address - (uintptr_t)r->area);
	return pos;
}

static const char *news(struct reader *r)
{
	struct cs_record record;
	bool gap = false;

	while (cs_event_next(&r->event, &record))
		gap |= record.type == PERF_RECORD_AUX && record.aux_flags & PERF_AUX_FLAG_PARTIAL;
	return gap ? "gap" : "whole";
}

static void look(struct reader *r, bool snapshot)
{
	uint64_t head = __atomic_load_n(&r->event.page->aux_head, __ATOMIC_ACQUIRE);
	bool lapped = head - r->head > r->event.aux_size;
	uint64_t pos = lapped ? head - r->event.aux_size : r->head;
	const char *flagged = news(r);

	if (head < r->head)
		wrong("the head fell back");
	r->records = 0;
	r->samples = 0;
	r->bytes = 0;
	r->may_skip |= lapped;
	while (pos < head)
		pos = byte_at(r, pos) ? read_record(r, pos, head) : pos + 1;
	if (*flagged == 'g')
		r->may_skip = true;
	else if (r->turns - r->last >= 2 * TURNS_PER_LOAD)
		wrong("the newest records are missing");

	printf("%s %s samples %lu fill %lu%%\n", lapped ? "lapped" : "new", flagged, r->samples,
	       r->bytes * 100 / r->event.aux_size);
	r->head = head;
	if (!snapshot)
		__atomic_store_n(&r->event.page->aux_tail, head, __ATOMIC_RELEASE);
}

static struct perf_event_attr spe_attr(void)
{
	FILE *file = fopen(SPE_TYPE, "r");
	char type[16];

	if (!file || !fgets(type, sizeof(type), file))
		err(2, SPE_TYPE);
	fclose(file);
	return (struct perf_event_attr){
		.type = strtoul(type, NULL, 10),
		.size = sizeof(struct perf_event_attr),
		.sample_period = PERIOD,
		.disabled = 1,
		.exclude_kernel = 1,
	};
}

static int try_open(char **fields)
{
	struct perf_event_attr attr = spe_attr();
	struct cs_event event;
	int ret;

	for (; *fields; fields++) {
		const char *name = strsep(fields, "=");
		uint64_t value = *fields ? strtoull(*fields, NULL, 0) : 1;

		attr.config |= strcmp(name, "config") ? 0 : value;
		attr.config1 |= strcmp(name, "config1") ? 0 : value;
		attr.config2 |= strcmp(name, "config2") ? 0 : value;
		attr.freq |= !strcmp(name, "freq");
		attr.exclude_idle |= !strcmp(name, "exclude_idle");
	}
	ret = cs_event_open(&event, &attr, 0, -1);
	puts(ret ? strerrorname_np(-ret) : "ok");
	return 0;
}

int main(int argc, char **argv)
{
	struct perf_event_attr attr = spe_attr();
	struct reader r = { .may_skip = true };
	bool snapshot;

	if (argc > 1 && !strcmp(argv[1], "open"))
		return try_open(argv + 2);
	if (argc < 4)
		errx(2, "usage: spe-reader snapshot|stream KIB SAMPLES... | open FIELD=VALUE...");
	snapshot = !strcmp(argv[1], "snapshot");

	r.area = mmap(NULL, AREA_SIZE, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE,
		      -1, 0);
	if (r.area == MAP_FAILED)
		err(2, "mmap");
	must(cs_event_open(&r.event, &attr, 0, -1), "open");
	must(cs_event_map(&r.event, 8, strtoul(argv[2], NULL, 10) * 1024 / getpagesize(), snapshot),
	     "map");

	for (int i = 3; i < argc; i++) {
		must(cs_event_enable(&r.event), "enable");
		walk(&r, strtoul(argv[i], NULL, 10) * TURNS_PER_LOAD);
		must(cs_event_disable(&r.event), "disable");
		look(&r, snapshot);
	}
	puts("ok");
	return 0;
}
