// SPDX-License-Identifier: GPL-2.0-only
/*
 * The reserved memory, and the items in it.
 *
 * A reset may come at any time and loses what is in the caches. So the region is
 * mapped uncached, and each change leaves a chain of items that can be read.
 */
#include <linux/crc32.h>
#include <linux/mm.h>
#include <linux/of.h>
#include <linux/of_reserved_mem.h>
#include <linux/utsname.h>
#include <linux/vmalloc.h>
#include <asm/arch_timer.h>

#include "blackbox.h"

#define ITEM_ROOM(size)	(sizeof(struct csperf_box_item) + \
			 ALIGN(size, sizeof(struct csperf_box_item)))

static struct box *const box = &csperf_box;

static void region_find(void)
{
	struct device_node *node __free(device_node) =
		of_find_compatible_node(NULL, NULL, "csperf,blackbox");
	struct reserved_mem *memory = node ? of_reserved_mem_lookup(node) : NULL;

	if (memory) {
		box->address = memory->base;
		box->size = memory->size;
	} else {
		reserve_mem_find_by_name("csperf", &box->address, &box->size);
	}
}

/* Leaves the base NULL if there is no region. Returns 0, -EINVAL or -ENOMEM. */
int box_region_map(void)
{
	struct page **pages;
	size_t count;

	region_find();
	if (!box->size)
		return 0;

	box->size = ALIGN_DOWN(min_t(u64, box->size, SZ_2G), BOX_UNIT);
	count = box->size >> PAGE_SHIFT;
	if (!PAGE_ALIGNED(box->address) || box->size < SZ_1M ||
	    !pfn_valid(PHYS_PFN(box->address)) || !pfn_valid(PHYS_PFN(box->address) + count - 1)) {
		csperf_log("the black box needs whole pages of RAM, not %pap bytes at %pap",
			   &box->size, &box->address);
		return -EINVAL;
	}

	pages = kvmalloc_array(count, sizeof(*pages), GFP_KERNEL);
	for (size_t i = 0; pages && i < count; i++)
		pages[i] = pfn_to_page(PHYS_PFN(box->address) + i);
	if (pages)
		box->base = vmap(pages, count, VM_MAP, pgprot_writecombine(PAGE_KERNEL));
	kvfree(pages);
	box->header = kvzalloc(struct_size(box->header, entries, nr_cpu_ids), GFP_KERNEL);
	if (box->base && box->header)
		return 0;
	box_region_unmap();

	return -ENOMEM;
}

void box_region_unmap(void)
{
	if (box->base)
		vunmap(box->base);
	kvfree(box->header);
}

u32 box_crc(const void *bytes, size_t size)
{
	return ~crc32_le(~0U, bytes, size);
}

static size_t header_size(void)
{
	return struct_size(box->header, entries, nr_cpu_ids);
}

/* Whether the trace of this boot or an earlier one is waiting, even if it is damaged. */
bool box_holds_unsaved(void)
{
	const struct csperf_box_mark *mark = box->base;

	return mark->magic == CSPERF_BOX_MAGIC && !mark->saved;
}

/* Empties the region. No reader takes it for anything until box_mark(). */
void box_format(void)
{
	struct csperf_box_header *header = box->header;

	memset(box->base, 0, sizeof(struct csperf_box_mark));
	memset(box->base + box->size - CSPERF_BOX_MARK_ROOM, 0, sizeof(struct csperf_box_mark));
	/* A reset that follows must find them gone. */
	wmb();

	memset(header, 0, header_size());
	header->nr_entries = nr_cpu_ids;
	header->items = ALIGN(sizeof(struct csperf_box_mark) + header_size(), SZ_4K);
	header->items_end = header->items;
	header->counter_hz = arch_timer_get_cntfrq();
	strscpy(header->release, init_utsname()->release);
	box->items_limit = box->size - BOX_UNIT;
	box->lacking = 0;
}

void box_mark(void)
{
	const struct csperf_box_mark mark = {
		CSPERF_BOX_MAGIC, box->address, box->size, CSPERF_BOX_VERSION
	};

	memcpy(box->base + box->size - CSPERF_BOX_MARK_ROOM, &mark, sizeof(mark));
	memcpy(box->base, &mark, sizeof(mark));
}

void box_publish(void)
{
	struct csperf_box_header *header = box->header;

	header->crc = box_crc(&header->nr_entries, header_size() - sizeof(header->crc));
	/* What the header describes reaches memory first, and the header before we go on. */
	wmb();
	memcpy(box->base + sizeof(struct csperf_box_mark), header, header_size());
	wmb();	/* as above */
}

/* Walks the items, from NULL. A stray write may have damaged them, and ends the walk. */
struct csperf_box_item *box_item_next(struct csperf_box_item *item)
{
	void *end = box->base + box->header->items_end;

	item = item ? (void *)item + ITEM_ROOM(item->size) : box->base + box->header->items;

	return (void *)item < end && ITEM_ROOM(item->size) <= end - (void *)item ? item : NULL;
}

/* Appends an item if it fits. The region must be the caller's, who also publishes it. */
void box_item_put(struct csperf_box_item item, const void *bytes)
{
	void *to = box->base + box->header->items_end;

	if (box->header->items_end + ITEM_ROOM(item.size) > box->items_limit)
		return;
	item.live = true;
	item.crc = box_crc(bytes, item.size);
	memcpy(to, &item, sizeof(item));
	memcpy(to + sizeof(item), bytes, item.size);
	box->header->items_end += ITEM_ROOM(item.size);
}

/* Moves an item down to @to, and leaves a free one behind it. */
static void item_move(struct csperf_box_item *item, void *to)
{
	struct csperf_box_item hole = { .size = (void *)item - to - sizeof(*item) };
	size_t room = ITEM_ROOM(item->size);

	guard(raw_spinlock_irqsave)(&box->lock);
	if (box_is_frozen())
		return;
	memmove(to, item, room);
	memcpy(to + room, &hole, sizeof(hole));
}

static void items_compact(void)
{
	void *to = box->base + box->header->items;
	struct csperf_box_item *item, *next;

	for (item = box_item_next(NULL); item; item = next) {
		size_t room = ITEM_ROOM(item->size);

		next = box_item_next(item);
		if (item->type == CSPERF_BOX_FREE)
			continue;
		if (item != to)
			item_move(item, to);
		to += room;
		cond_resched();
	}

	guard(raw_spinlock_irqsave)(&box->lock);
	if (box_is_frozen())
		return;
	box->header->items_end = to - box->base;
	box_publish();
}

/* Adds an item, or else to what is lacking. The last of the room is kept for the log. */
void box_item_add(struct csperf_box_item item, const void *bytes)
{
	size_t room = ITEM_ROOM(item.size) + ITEM_ROOM(BOX_ITEM_MAX);

	lockdep_assert_held(&box->mutex);
	cond_resched();

	if (box->header->items_end + room > box->items_limit && !box->lacking &&
	    atomic_read(&box->state) == CSPERF_BOX_ON)
		items_compact();

	guard(raw_spinlock_irqsave)(&box->lock);
	if (box->header->items_end + room > box->items_limit)
		box->lacking += ITEM_ROOM(item.size);
	else if (!box_is_frozen())
		box_item_put(item, bytes);
}
