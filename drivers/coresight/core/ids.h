/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef _CSPERF_IDS_H
#define _CSPERF_IDS_H

#include <linux/bitmap.h>
#include <linux/list.h>
#include <linux/spinlock.h>

#define CSPERF_ID_FIRST		0x01
#define CSPERF_ID_LIMIT		0x70	/* exclusive */

/* Tools that predate HW_ID records assume 0x10 + 2n for CPU n. */
#define CSPERF_ID_LEGACY	0x10

/* Which CPU each ID stands for, and how many references keep it so. */
struct csperf_id_table {
	int cpu[CSPERF_ID_LIMIT];
	unsigned int refs[CSPERF_ID_LIMIT];
};

/**
 * struct csperf_ids - all the trace IDs of a machine
 * @lock: covers this, every pool and every table passed as a scope
 * @pools: one for each sink
 * @reserved: IDs that are not ours to give
 */
struct csperf_ids {
	raw_spinlock_t lock;
	struct list_head pools;
	DECLARE_BITMAP(reserved, CSPERF_ID_LIMIT);
};

struct csperf_id_pool {
	struct csperf_ids *ids;
	struct list_head link;
	struct csperf_id_table table;
};

void csperf_ids_init(struct csperf_ids *ids);
void csperf_ids_reserve(struct csperf_ids *ids, const unsigned long *reserved);
int csperf_ids_parse(const char *text, unsigned long *ids);

void csperf_id_pool_init(struct csperf_id_pool *pool, struct csperf_ids *ids);
void csperf_id_pool_exit(struct csperf_id_pool *pool);
void csperf_id_pool_count(struct csperf_id_pool *pool, unsigned int *used, unsigned int *free);

int csperf_id_take(struct csperf_id_pool *pool, int cpu, struct csperf_id_table *scope,
		   bool *ambiguous);
void csperf_id_put(struct csperf_id_pool *pool, u8 id, struct csperf_id_table *scope);

#endif /* _CSPERF_IDS_H */
