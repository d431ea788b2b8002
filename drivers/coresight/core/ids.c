// SPDX-License-Identifier: GPL-2.0-only
/*
 * Trace IDs.
 *
 * The hardware asks only that the sources of one sink have different IDs, so
 * each sink has a pool. Stock perf asks for more of a per-thread recording:
 * one ID for each CPU and one CPU for each ID, over the whole file. A pool
 * therefore looks at the others, and at the IDs of the recording (its scope),
 * and repeats an ID only when it has no other.
 */
#include <linux/ctype.h>
#include <linux/errno.h>
#include <linux/kstrtox.h>
#include <linux/minmax.h>
#include <linux/string.h>

#include "ids.h"

/* What speaks against an ID, the weightiest first. */
#define COST_AMBIGUOUS	BIT(30)	/* another CPU has it in this recording */
#define COST_NEW	BIT(29)	/* the CPU does not have it on another sink */
#define COST_SHARED	BIT(10)	/* for each sink where another CPU has it */
#define COST_LEGACY	BIT(8)	/* some other CPU would prefer it */

void csperf_ids_init(struct csperf_ids *ids)
{
	raw_spin_lock_init(&ids->lock);
	INIT_LIST_HEAD(&ids->pools);
	bitmap_zero(ids->reserved, CSPERF_ID_LIMIT);
}

/* IDs that are in use stay so until their last reference goes. */
void csperf_ids_reserve(struct csperf_ids *ids, const unsigned long *reserved)
{
	unsigned long flags;

	raw_spin_lock_irqsave(&ids->lock, flags);
	bitmap_copy(ids->reserved, reserved, CSPERF_ID_LIMIT);
	raw_spin_unlock_irqrestore(&ids->lock, flags);
}

static int parse_id(const char **text, unsigned int *id)
{
	const char *start = skip_spaces(*text);
	size_t len = strcspn(start, "-, \t\r\n");
	char word[8];

	if (len >= sizeof(word))
		return -EINVAL;
	strscpy(word, start, len + 1);
	/* Not base 0: nobody means octal by 010. */
	if (kstrtouint(word, len > 1 && tolower(word[1]) == 'x' ? 16 : 10, id))
		return -EINVAL;
	*text = skip_spaces(start + len);

	return *id >= CSPERF_ID_FIRST && *id < CSPERF_ID_LIMIT ? 0 : -ERANGE;
}

/**
 * csperf_ids_parse() - read a list such as "1-15,0x20"
 * @text: the list, which may be empty
 * @ids: a bitmap of CSPERF_ID_LIMIT bits for the result
 *
 * Return: 0, -ERANGE for a number that is no trace ID, or -EINVAL.
 */
int csperf_ids_parse(const char *text, unsigned long *ids)
{
	unsigned int first, last;
	int ret;

	bitmap_zero(ids, CSPERF_ID_LIMIT);
	if (!*skip_spaces(text))
		return 0;

	for (;; text++) {
		ret = parse_id(&text, &first);
		if (ret)
			return ret;
		last = first;
		if (*text == '-') {
			text++;
			ret = parse_id(&text, &last);
			if (ret)
				return ret;
		}
		if (last < first)
			return -EINVAL;
		bitmap_set(ids, first, last - first + 1);
		if (*text != ',')
			return *text ? -EINVAL : 0;
	}
}

void csperf_id_pool_init(struct csperf_id_pool *pool, struct csperf_ids *ids)
{
	unsigned long flags;

	memset(&pool->table, 0, sizeof(pool->table));
	pool->ids = ids;

	raw_spin_lock_irqsave(&ids->lock, flags);
	list_add_tail(&pool->link, &ids->pools);
	raw_spin_unlock_irqrestore(&ids->lock, flags);
}

void csperf_id_pool_exit(struct csperf_id_pool *pool)
{
	unsigned long flags;

	raw_spin_lock_irqsave(&pool->ids->lock, flags);
	list_del(&pool->link);
	raw_spin_unlock_irqrestore(&pool->ids->lock, flags);
}

void csperf_id_pool_count(struct csperf_id_pool *pool, unsigned int *used, unsigned int *free)
{
	unsigned long flags;

	*used = 0;
	*free = 0;

	raw_spin_lock_irqsave(&pool->ids->lock, flags);
	for (unsigned int id = CSPERF_ID_FIRST; id < CSPERF_ID_LIMIT; id++) {
		if (pool->table.refs[id])
			++*used;
		else if (!test_bit(id, pool->ids->reserved))
			++*free;
	}
	raw_spin_unlock_irqrestore(&pool->ids->lock, flags);
}

static bool held_by(const struct csperf_id_table *table, unsigned int id, int cpu)
{
	return table->refs[id] && table->cpu[id] == cpu;
}

static bool held_by_other(const struct csperf_id_table *table, unsigned int id, int cpu)
{
	return table && table->refs[id] && table->cpu[id] != cpu;
}

static unsigned int id_cost(const struct csperf_ids *ids, unsigned int id, int cpu,
			    const struct csperf_id_table *scope)
{
	const struct csperf_id_pool *pool;
	unsigned int cost = COST_NEW;

	lockdep_assert_held(&ids->lock);

	list_for_each_entry(pool, &ids->pools, link) {
		if (held_by(&pool->table, id, cpu))
			cost &= ~COST_NEW;
		else if (pool->table.refs[id])
			cost += COST_SHARED;
	}
	if (held_by_other(scope, id, cpu))
		cost += COST_AMBIGUOUS;

	if (id < CSPERF_ID_LEGACY || id % 2)
		return cost + id;
	if ((id - CSPERF_ID_LEGACY) / 2 == cpu)
		return cost;
	/* From the top, so that the CPUs that every machine has keep theirs longest. */
	return cost + COST_LEGACY + CSPERF_ID_LIMIT - id;
}

static int id_choose(const struct csperf_id_pool *pool, int cpu,
		     const struct csperf_id_table *scope)
{
	unsigned int lowest = UINT_MAX;
	int best = -ENOSPC;

	for (unsigned int id = CSPERF_ID_FIRST; id < CSPERF_ID_LIMIT; id++)
		if (held_by(&pool->table, id, cpu))
			return id;

	for (unsigned int id = CSPERF_ID_FIRST; id < CSPERF_ID_LIMIT; id++) {
		unsigned int cost;

		if (pool->table.refs[id] || test_bit(id, pool->ids->reserved))
			continue;
		cost = id_cost(pool->ids, id, cpu, scope);
		if (cost < lowest) {
			lowest = cost;
			best = id;
		}
	}

	return best;
}

static void table_get(struct csperf_id_table *table, unsigned int id, int cpu)
{
	if (!table->refs[id]++)
		table->cpu[id] = cpu;
}

/**
 * csperf_id_take() - get a reference to a CPU's ID on a sink
 * @pool: the sink's pool
 * @cpu: the CPU
 * @scope: the IDs of a per-thread recording, which this one joins; or NULL
 * @ambiguous: with @scope, set to whether the ID means another CPU there too
 *
 * Context: any but NMI.
 * Return: the ID, or -ENOSPC if the pool has none left.
 */
int csperf_id_take(struct csperf_id_pool *pool, int cpu, struct csperf_id_table *scope,
		   bool *ambiguous)
{
	unsigned long flags;
	int id;

	raw_spin_lock_irqsave(&pool->ids->lock, flags);
	id = id_choose(pool, cpu, scope);
	if (id >= 0)
		table_get(&pool->table, id, cpu);
	if (id >= 0 && scope) {
		*ambiguous = held_by_other(scope, id, cpu);
		table_get(scope, id, cpu);
	}
	raw_spin_unlock_irqrestore(&pool->ids->lock, flags);

	return id;
}

/* Undoes csperf_id_take(), with the same @scope. */
void csperf_id_put(struct csperf_id_pool *pool, u8 id, struct csperf_id_table *scope)
{
	unsigned long flags;

	raw_spin_lock_irqsave(&pool->ids->lock, flags);
	pool->table.refs[id]--;
	if (scope)
		scope->refs[id]--;
	raw_spin_unlock_irqrestore(&pool->ids->lock, flags);
}
