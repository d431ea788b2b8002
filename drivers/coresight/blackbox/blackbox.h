/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef _CSPERF_BLACKBOX_H
#define _CSPERF_BLACKBOX_H

#include <uapi/linux/csperf-blackbox.h>

#include "bus/bus.h"

/* The most bytes in an item. One is written at a time, with interrupts off. */
#define BOX_ITEM_MAX	SZ_32K

/* What offsets of rings are multiples of, whatever the size of a page. */
#define BOX_UNIT	SZ_64K

/**
 * struct box - the black box
 * @mutex: serialises all that may sleep
 * @address: of the region
 * @size: its size
 * @base: the region, mapped so that no cache holds what we or a TRBE write
 * @state: an &enum csperf_box_state. A crash changes it from on to frozen at any time.
 * @lock: held to change the region, and what follows
 * @header: what is, or is about to be, in the region
 * @items_limit: items must end before this
 * @lacking: the bytes of those that have lately not fitted
 * @bounce: for one item's bytes
 */
struct box {
	struct mutex mutex;	/* see above */
	phys_addr_t address;
	phys_addr_t size;
	void *base;
	atomic_t state;

	raw_spinlock_t lock;
	struct csperf_box_header *header;
	size_t items_limit;
	size_t lacking;
	u8 bounce[BOX_ITEM_MAX];
};

extern struct box csperf_box;

/* From then on the region belongs to whoever froze it, who waits for the lock only briefly. */
static inline bool box_is_frozen(void)
{
	return atomic_read(&csperf_box.state) == CSPERF_BOX_FROZEN;
}

/* region.c */
int box_region_map(void);
void box_region_unmap(void);
u32 box_crc(const void *bytes, size_t size);
bool box_holds_unsaved(void);
void box_format(void);
void box_mark(void);
void box_publish(void);
struct csperf_box_item *box_item_next(struct csperf_box_item *item);
void box_item_put(struct csperf_box_item item, const void *bytes);
void box_item_add(struct csperf_box_item item, const void *bytes);

/* code.c */
int box_code_init(void);
void box_code_exit(void);
int box_code_start(const struct csperf_box_start *start, const u8 *notes, struct csperf_why *why);
void box_code_seal(void);

/* rings.c */
int box_rings_init(void);
void box_rings_exit(void);
int box_rings_start(size_t ring_size, struct csperf_why *why);
void box_rings_stop(void);
void box_rings_freeze(void);
void box_rings_seal(void);

/* crash.c */
int box_crash_init(void);
void box_crash_exit(void);
void box_freeze(enum csperf_box_cause cause, const char *message, size_t size);
void box_seal(void);

#endif /* _CSPERF_BLACKBOX_H */
