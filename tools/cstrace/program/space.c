// SPDX-License-Identifier: GPL-2.0-only
#include <stdlib.h>

#include "program/space.h"

void space_add(struct space *space, const struct mapping *mapping)
{
	space->mappings = grow(space->mappings, space->nr, sizeof(*mapping));
	space->mappings[space->nr++] = *mapping;
}

void space_free(struct space *space)
{
	free(space->mappings);
	free(space->edges);
	free(space->contests.list);
}

/* Forget what decoding has found out. */
void space_unmark(struct space *space)
{
	space->moved_in = 0;
	for (size_t i = 0; i < space->nr; i++) {
		struct mapping *m = &space->mappings[i];

		m->ran_in = m->ran_in == EARLIEST_MARK ? EARLIEST_MARK : 0;
		m->loaded_in = 0;
		m->unwatched_in = 0;
	}
}

/* The caller sorts them, if they do not come in order. */
void moments_add(struct moments *moments, u64 moment)
{
	moments->list = grow(moments->list, moments->nr, sizeof(moment));
	moments->list[moments->nr++] = moment;
}

static int by_start(const void *left, const void *right)
{
	const struct mapping *a = left, *b = right;

	return a->start != b->start ? compare(a->start, b->start) : compare(a->moment, b->moment);
}

static void add_edge(struct space *space, u64 address)
{
	space->edges = grow(space->edges, space->nr_edges, sizeof(address));
	space->edges[space->nr_edges++] = address;
}

/* A library that is loaded again agrees with itself, but must be told apart to be counted. */
static bool are_rivals(const struct mapping *a, const struct mapping *b)
{
	return !mappings_agree(a, b) || (a->start == b->start && !image_is_anonymous(a->image));
}

/* Sort the mappings, and mark each cluster of overlapping ones that has rivals. */
void space_index(struct space *space)
{
	struct mapping *all = space->mappings;
	size_t end;

	sort(all, space->nr, sizeof(*all), by_start);
	for (size_t i = 0; i < space->nr; i++)
		all[i].reach = max_u64(all[i].end, i ? all[i - 1].reach : 0);
	space->nr_edges = 0;
	space->contests.nr = 0;
	for (size_t first = 0; first < space->nr; first = end) {
		bool contested = false;

		for (end = first + 1; end < space->nr && all[end].start < all[end - 1].reach; end++)
			contested |= are_rivals(&all[first], &all[end]);
		for (size_t i = first; i < end; i++) {
			all[i].contested = contested;
			if (contested) {
				add_edge(space, all[i].start);
				add_edge(space, all[i].end);
				moments_add(&space->contests, all[i].moment);
			}
		}
	}
	sort(space->edges, space->nr_edges, sizeof(u64), by_u64);
	sort(space->contests.list, space->contests.nr, sizeof(u64), by_u64);
}

/* Narrow a range around @address to where the same mappings contest every address. */
void space_narrow(const struct space *space, u64 address, u64 *start, u64 *end)
{
	size_t below = count_up_to(space->edges, space->nr_edges, address);

	if (below)
		*start = max_u64(*start, space->edges[below - 1]);
	if (below < space->nr_edges)
		*end = min_u64(*end, space->edges[below]);
}

/* Walk the mappings that ever covered @address, starting from @previous == NULL. */
const struct mapping *space_next_at(const struct space *space, u64 address,
				    const struct mapping *previous)
{
	size_t low = 0, high = space->nr;

	if (previous)
		low = previous - space->mappings;
	while (!previous && low < high) {
		size_t middle = low + (high - low) / 2;

		if (space->mappings[middle].start <= address)
			low = middle + 1;
		else
			high = middle;
	}
	for (; low && space->mappings[low - 1].reach > address; low--)
		if (space->mappings[low - 1].end > address)
			return &space->mappings[low - 1];
	return NULL;
}
