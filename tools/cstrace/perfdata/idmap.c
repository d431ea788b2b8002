// SPDX-License-Identifier: GPL-2.0-only
#include "perfdata/idmap.h"

/* Fails for a major version that we do not know. Version 0.0 names no sink. */
bool source_from_hw_id(struct source *source, u64 hw_id, s32 cpu)
{
	source->cpu = cpu;
	source->id = hw_id & 0xff;
	source->sink = (hw_id >> 56) & 0xf ? (u32)(hw_id >> 8) : SINK_UNKNOWN;
	return !(hw_id >> 60);
}

static void enter(struct table *table, u64 a, u64 b, const struct source *source, bool replace)
{
	struct source *slot = table_obtain(table, a, b, sizeof(*slot));

	if (replace || !slot->id)
		*slot = *source;
}

/*
 * Without times, a fragment of one ring can come before the HW_ID that another
 * ring has for it. So reading ahead starts the map off with each ID's first meaning.
 */
void idmap_preview(struct idmap *map, s32 ring, const struct source *source)
{
	if (table_find(&map->first_by_ring_cpu, ring, source->cpu))
		map->repeats = true;
	enter(&map->first_by_ring_cpu, ring, source->cpu, source, false);
	enter(&map->first_by_ring_id, ring, source->id, source, false);
	enter(&map->first_by_sink_id, source->sink, source->id, source, false);
}

/* Forget all but those first meanings. */
void idmap_rewind(struct idmap *map)
{
	table_free(&map->by_ring_cpu);
	table_free(&map->by_ring_id);
	table_free(&map->by_sink_id);
}

void idmap_announce(struct idmap *map, s32 ring, const struct source *source)
{
	enter(&map->by_ring_cpu, ring, source->cpu, source, true);
	enter(&map->by_ring_id, ring, source->id, source, true);
	enter(&map->by_sink_id, source->sink, source->id, source, true);
}

static const struct source *find(const struct table *latest, const struct table *first, u64 a,
				 u8 id)
{
	const struct source *source = table_find(latest, a, id);

	return source ? source : table_find(first, a, id);
}

/*
 * Who made the bytes of @id in a fragment that @cpu put into @ring: the last to
 * announce that ID there. Mainline's drivers announce each CPU only once, but
 * with them a fragment always comes from the sink of @cpu, where IDs are unique.
 */
const struct source *idmap_find(const struct idmap *map, s32 ring, s32 cpu, u8 id)
{
	const struct source *last = find(&map->by_ring_id, &map->first_by_ring_id, ring, id);
	const struct source *own = table_find(&map->by_ring_cpu, ring, cpu), *neighbour;

	if (last && map->repeats)
		return last;
	if (own && own->id == id)
		return own;
	neighbour = find(&map->by_sink_id, &map->first_by_sink_id, idmap_sink(map, ring, cpu), id);
	return neighbour ? neighbour : last;
}

/* The sink that @cpu last announced in @ring. */
u32 idmap_sink(const struct idmap *map, s32 ring, s32 cpu)
{
	const struct source *own = table_find(&map->by_ring_cpu, ring, cpu);

	return own ? own->sink : SINK_UNKNOWN;
}

void idmap_free(struct idmap *map)
{
	idmap_rewind(map);
	table_free(&map->first_by_ring_cpu);
	table_free(&map->first_by_ring_id);
	table_free(&map->first_by_sink_id);
}
