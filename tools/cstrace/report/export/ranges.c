// SPDX-License-Identifier: GPL-2.0-only
#include "report/export/ranges.h"

struct image_edges {
	struct edges edges;
	const struct image *image;
};

/* Each scan has one. */
struct counter {
	struct table by_image;
	struct image_edges *recent;
	struct spot start;	/* of the open range */
	u64 length;
	bool after_return;
};

void edge_add(struct table *table, const struct edge *edge)
{
	struct edge *sum = table_obtain(table, edge->from, edge->to ^ edge->after_return,
					sizeof(*sum));
	u64 count = sum->count + edge->count;

	*sum = *edge;
	sum->count = count;
}

static int by_address(const void *left, const void *right)
{
	const struct edge *a = left, *b = right;

	return compare(a->from, b->from) ?: compare(a->to, b->to) ?:
	       compare(a->after_return, b->after_return);
}

/* An array of @table->used, for the caller to free. */
struct edge *edges_sorted(const struct table *table)
{
	return table_sorted(table, sizeof(struct edge), by_address);
}

/* The list is the caller's to free. */
struct levels levels_of(const struct edges *edges)
{
	struct level *list = zalloc(2 * edges->ranges.used * sizeof(*list));
	const struct edge *edge;
	size_t cursor = 0, nr = 0;

	while ((edge = table_next(&edges->ranges, &cursor))) {
		list[nr++] = (struct level){ edge->from, edge->count };
		list[nr++] = (struct level){ edge->to + INSN_SIZE, -edge->count };
	}
	sort(list, nr, sizeof(*list), by_u64);
	for (size_t i = 1; i < nr; i++)
		list[i].count += list[i - 1].count;
	return (struct levels){ list, nr };
}

static size_t levels_up_to(const struct levels *levels, u64 address)
{
	return count_keys_up_to(levels->list, levels->nr, sizeof(*levels->list), address);
}

u64 level_at(const struct levels *levels, u64 address)
{
	size_t nr = levels_up_to(levels, address);

	return nr ? levels->list[nr - 1].count : 0;
}

/* Whether any instruction from @start up to @end ran. */
bool level_is_raised(const struct levels *levels, u64 start, u64 end)
{
	return level_at(levels, start) ||
	       levels_up_to(levels, start) < levels_up_to(levels, end - 1);
}

void edges_free(struct edges *edges)
{
	table_free(&edges->ranges);
	table_free(&edges->branches);
}

void edges_free_all(struct table *by_image)
{
	struct image_edges *each;
	size_t cursor = 0;

	while ((each = table_next(by_image, &cursor)))
		edges_free(&each->edges);
	table_free(by_image);
}

static struct image_edges *edges_for(struct table *by_image, const struct image *image)
{
	struct image_edges *found = table_obtain(by_image, (unsigned long)image, 0, sizeof(*found));

	found->image = image;
	return found;
}

static struct edges *own_edges(struct counter *own, const struct image *image)
{
	if (!own->recent || own->recent->image != image)
		own->recent = edges_for(&own->by_image, image);
	return &own->recent->edges;
}

static void close_range(struct counter *own)
{
	if (own->length)
		edge_add(&own_edges(own, own->start.image)->ranges, &(struct edge){
			.from = own->start.offset,
			.to = own->start.offset + (own->length - 1) * INSN_SIZE,
			.count = 1,
			.after_return = own->after_return,
		});
	own->length = 0;
	own->after_return = false;
}

static void add_branch(struct counter *own, const struct image *image, u64 from, u64 to)
{
	if (image)
		edge_add(&own_edges(own, image)->branches, &(struct edge){ from, to, 1, false });
}

static void on_event(struct scan *scan, const struct event *event)
{
	const struct spot *from = &event->from, *to = &event->to;
	struct counter *own = scan->state;

	if (!scan->selected) {
		close_range(own);
		return;
	}
	if (!own->length)
		own->start = scan->start;
	own->length += scan->count;
	if (event->type == EVENT_TIME)
		return;
	close_range(own);
	if (event->type != EVENT_BRANCH || event->kind == BRANCH_NONE)
		return;
	own->after_return = event->kind == BRANCH_RETURN;
	if (from->image == to->image) {
		add_branch(own, from->image, from->offset, to->offset);
	} else {
		add_branch(own, from->image, from->offset, OUTSIDE);
		add_branch(own, to->image, OUTSIDE, to->offset);
	}
}

static void add_table(struct table *sum, const struct table *part)
{
	const struct edge *edge;
	size_t cursor = 0;

	while ((edge = table_next(part, &cursor)))
		edge_add(sum, edge);
}

static void finish(struct scan *scan)
{
	struct counter *own = scan->state;
	const struct image_edges *part;
	size_t cursor = 0;

	while ((part = table_next(&own->by_image, &cursor))) {
		struct edges *sum = &edges_for(scan->shared, part->image)->edges;

		add_table(&sum->ranges, &part->edges.ranges);
		add_table(&sum->branches, &part->edges.branches);
	}
	edges_free_all(&own->by_image);
}

void edges_count(struct table *by_image, struct decoder *decoder)
{
	static const struct scanner scanner = {
		.detail = DETAIL_BRANCHES,
		.state_size = sizeof(struct counter),
		.event = on_event,
		.finish = finish,
	};

	decoder_scan(decoder, &scanner, by_image);
}
