// SPDX-License-Identifier: GPL-2.0-only
#include <inttypes.h>
#include <string.h>

#include "bus/cache.h"
#include "machine.h"

#define LINES_PER_PAGE	(FRAME_SIZE / CACHE_LINE)

struct line {
	uint64_t digest;	/* of what the CPUs saw when it was last clean; 0: never */
	uint64_t written;	/* a bit for each byte of @memory that the device wrote */
	bool allocated;		/* by a coherent device, and not cleaned since */
	uint8_t memory[CACHE_LINE];
};

struct cache {
	size_t count;
	bool *uncached;		/* for each page; NULL until it is asked for */
	struct line *pages[];	/* NULL until it is used */
};

void cache_attach(struct machine *m)
{
	size_t count = (m->window - m->ram_base) / FRAME_SIZE;

	if (m->cache)
		return;
	m->cache = must(calloc(1, sizeof(*m->cache) + count * sizeof(struct line *)));
	m->cache->count = count;
}

void cache_free(struct machine *m)
{
	for (size_t i = 0; m->cache && i < m->cache->count; i++)
		free(m->cache->pages[i]);
	if (m->cache)
		free(m->cache->uncached);
	free(m->cache);
}

void cache_survey(struct machine *m)
{
	if (!m->cache)
		return;
	free(m->cache->uncached);
	m->cache->uncached = pe_find_uncached(m);
}

static size_t offset_in_line(const struct machine *m, const uint8_t *at)
{
	return (at - m->ram) % CACHE_LINE;
}

static struct line *line_of(struct machine *m, const uint8_t *at)
{
	size_t number = (at - m->ram) / CACHE_LINE;
	struct line **page = &m->cache->pages[number / LINES_PER_PAGE];

	if (!*page)
		*page = must(calloc(LINES_PER_PAGE, sizeof(**page)));
	return &(*page)[number % LINES_PER_PAGE];
}

static uint64_t digest(const struct machine *m, const uint8_t *at)
{
	uint64_t words[CACHE_LINE / sizeof(uint64_t)], sum = 0;

	memcpy(words, at - offset_in_line(m, at), sizeof(words));
	for (size_t i = 0; i < ARRAY_SIZE(words); i++) {
		sum = (sum ^ words[i]) * 0x9e3779b97f4a7c15;
		sum ^= sum >> 32;
	}
	return sum | 1;
}

void cache_device_write(struct device *dev, uint8_t *to, const void *from, size_t len,
			bool allocates)
{
	struct machine *m = dev->machine;
	size_t offset = offset_in_line(m, to);
	struct line *line;

	allocates &= !dev->config.noncoherent;
	if (m->dram && !allocates)
		memcpy(m->dram + (to - m->ram), from, len);
	if (m->dram)
		line_of(m, to)->allocated = allocates;
	if (!dev->config.noncoherent ||
	    (m->cache->uncached && m->cache->uncached[(to - m->ram) / FRAME_SIZE])) {
		memcpy(to, from, len);
		return;
	}
	line = line_of(m, to);
	/* A dirty line may be written back over the trace at any time. */
	if (dev->config.write_back && line->digest != digest(m, to))
		device_object(dev, RULE_CACHE, "wrote to %#" PRIx64 ", which no CPU had cleaned",
			      m->ram_base + (to - m->ram));
	line->digest = digest(m, to);
	line->written |= ~0ULL >> (CACHE_LINE - len) << offset;
	memcpy(line->memory + offset, from, len);
}

void cache_device_read(struct device *dev, void *to, const uint8_t *from, size_t len)
{
	size_t offset = offset_in_line(dev->machine, from);
	const struct line *line;

	memcpy(to, from, len);
	if (!dev->config.noncoherent)
		return;
	line = line_of(dev->machine, from);
	if (line->written >> offset & 1)
		memcpy(to, line->memory + offset, len);
}

void cache_maintain(struct machine *m, uint8_t *at, bool invalidate)
{
	struct line *line = line_of(m, at);

	at -= offset_in_line(m, at);
	/* A CPU has written to the line since the device did, and its copy wins. */
	if (line->digest != digest(m, at))
		line->written = 0;
	for (unsigned int i = 0; invalidate && line->written; i++, line->written >>= 1)
		if (line->written & 1)
			at[i] = line->memory[i];
	line->digest = digest(m, at);
	line->allocated = false;
	if (m->dram && !line->written)
		memcpy(m->dram + (at - m->ram), at, CACHE_LINE);
}

void cache_warm_reset(struct machine *m)
{
	cache_survey(m);
	for (size_t page = 0; page < m->cache->count; page++) {
		const struct line *lines = m->cache->pages[page];

		for (size_t i = 0; m->cache->uncached[page] && i < LINES_PER_PAGE; i++) {
			size_t at = page * FRAME_SIZE + i * CACHE_LINE;

			if (!lines || !(lines[i].allocated || lines[i].written))
				memcpy(m->dram + at, m->ram + at, CACHE_LINE);
		}
	}
}
