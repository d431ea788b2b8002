// SPDX-License-Identifier: GPL-2.0-only
/* Whether a region can be trusted. Firmware may have written to it, or put it elsewhere. */
#include <lzma.h>

#include "blackbox/region.h"

#define SPOILED	"the black box's region was spoiled, perhaps by firmware during the reset: "

static u64 item_room(const struct csperf_box_item *item)
{
	return sizeof(*item) * (1 + (item->size + sizeof(*item) - 1) / sizeof(*item));
}

/* Walk the items of a type, from NULL. The region must have passed box_check(). */
const struct csperf_box_item *box_next(const struct box *box, const struct csperf_box_item *item,
				       enum csperf_box_item_type type)
{
	u64 at = item ? (const u8 *)item - box->bytes + item_room(item) : box->header->items;

	for (; at < box->header->items_end; at += item_room(item)) {
		item = (const void *)(box->bytes + at);
		if (item->type == type)
			return item;
	}
	return NULL;
}

/* @address is where the region is now, or 0 if that is not known. */
static int check_marks(const struct box *box, u64 address)
{
	const struct csperf_box_mark *mark = NULL;
	size_t at;

	for (at = 0; at + CSPERF_BOX_MARK_ROOM <= box->size; at += CSPERF_BOX_MARK_ROOM) {
		mark = (const void *)(box->bytes + at);
		if (mark->magic == CSPERF_BOX_MAGIC)
			break;
		mark = NULL;
	}
	if (!mark)
		return complain("the black box holds no trace: it was off, or the machine was %s",
				"shut down in order, or the reset cleared or moved the region");
	if (mark->version != CSPERF_BOX_VERSION)
		return complain("the black box's trace is of version %u, which is too new",
				mark->version);
	if ((address && (mark->address != address || mark->size != box->size)) ||
	    (at && at != box->size - CSPERF_BOX_MARK_ROOM))
		return complain("the black box's region has moved: it was %llu MiB at %#llx; %s",
				mark->size >> 20, mark->address,
				"a node in the device tree would keep it in place");
	if (at)
		return complain(SPOILED "its start is overwritten");
	if (mark->size != box->size)
		return complain("the black box's region had %llu bytes, but this has %zu",
				mark->size, box->size);
	/* Only the first is marked as saved. */
	if (memcmp(mark, box->bytes + box->size - CSPERF_BOX_MARK_ROOM,
		   offsetof(struct csperf_box_mark, saved)) != 0)
		return complain(SPOILED "its end is overwritten");
	return 0;
}

static bool header_is_good(const struct box *box)
{
	const struct csperf_box_header *header = box->header;
	u64 size = sizeof(*header) + (u64)header->nr_entries * sizeof(*header->entries);

	return sizeof(struct csperf_box_mark) + size <= box->size &&
	       header->crc == lzma_crc32((const u8 *)&header->nr_entries,
					 size - sizeof(header->crc), 0) &&
	       header->items_end <= box->size &&
	       !((header->items | header->items_end) % sizeof(struct csperf_box_item));
}

static u32 item_crc(const struct csperf_box_item *item)
{
	return lzma_crc32(box_item_bytes(item), item->size, 0);
}

static int check_items(const struct box *box)
{
	const struct csperf_box_item *item;

	for (u64 at = box->header->items; at < box->header->items_end; at += item_room(item)) {
		item = (const void *)(box->bytes + at);
		if (item_room(item) > box->header->items_end - at ||
		    (item->type && item->crc != item_crc(item)) ||
		    (item->type == CSPERF_BOX_OBJECT &&
		     item->size != sizeof(struct csperf_box_object)))
			return complain(SPOILED "the code or symbols at %#llx are damaged", at);
	}
	return 0;
}

static int check_entry(const struct box *box, const struct csperf_box_entry *entry)
{
	const struct csperf_box_ring *ring = &entry->ring;

	if (ring->offset > box->size || ring->room > box->size - ring->offset ||
	    ring->size > ring->room || ring->next > ring->size ||
	    entry->cpu.ring >= box->header->nr_entries)
		return complain(SPOILED "a ring lies outside it");
	if (box->header->sealed && (ring->flags & CSPERF_BOX_STOPPED) &&
	    ring->crc != lzma_crc32(box->bytes + ring->offset, ring->room, 0))
		return complain(SPOILED "the trace at offset %#llx fails its checksum",
				ring->offset);
	return 0;
}

/* Sets the header. On failure the cause has been printed. */
int box_check(struct box *box, u64 address)
{
	if (check_marks(box, address))
		return -1;
	box->header = (const void *)(box->bytes + sizeof(struct csperf_box_mark));
	if (!header_is_good(box))
		return complain(SPOILED "its header fails its checksum");
	for (u32 i = 0; i < box->header->nr_entries; i++)
		if (check_entry(box, &box->header->entries[i]))
			return -1;
	return check_items(box);
}
