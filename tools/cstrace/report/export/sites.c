// SPDX-License-Identifier: GPL-2.0-only
#include <stdlib.h>

#include "report/calltree.h"
#include "report/export/sites.h"

/* A frame's node is the number of the site that called it, or 0. */
static const struct site *site_of(const struct sites *sites, const struct frame *frame)
{
	return frame->node ? sites->numbered[frame->node - 1] : NULL;
}

static bool repeats(const struct site *site)
{
	const struct site *older = site->depth > CALLTREE_FULL_DEPTH ? site->parent : NULL;

	while (older && older->caller != site->caller)
		older = older->parent;
	return older;
}

static u32 call(struct sites *sites, const struct frame *below, const struct frame *frame)
{
	struct site wanted = {
		.parent = site_of(sites, below),
		.caller = below->function,
		.kind = frame->is_handler ? SITE_EXCEPTION : frame->is_tail ? SITE_JUMP : SITE_CALL,
	};
	const void *place = wanted.caller;
	struct site *site;

	if (frame->site.image && (below->is_inlined || frame->site.symbol == below->symbol)) {
		wanted.image = frame->site.image;
		wanted.offset = frame->site.offset;
		place = wanted.image->bytes + wanted.offset;
	}
	if (wanted.parent && wanted.parent->repeats)
		wanted.parent = wanted.parent->parent;
	site = table_obtain(&sites->calls, (unsigned long)place,
			    (unsigned long)wanted.parent + wanted.kind, sizeof(*site));
	if (!site->number) {
		*APPEND(sites->numbered, sites->nr) = site;
		*site = wanted;
		site->number = sites->nr;
		site->depth = wanted.parent ? wanted.parent->depth + 1 : 1;
		site->repeats = repeats(site);
	}
	return site->number;
}

static void enter(struct track *track, struct frame *frame)
{
	if (!has_caller(track, frame))
		frame->node = 0;
	else if (frame->away || frame->is_inlined)
		frame->node = frame[-1].node;
	else
		frame->node = call(track->shared, &frame[-1], frame);
}

static void add_run(struct track *track, u64 count)
{
	const struct frame *top = track_top(track);
	struct sites *sites = track->shared;
	const struct spot here = spot_after(track->here, top->away == AWAY_SYSCALL ? -1 : 0);
	struct site_run *run;

	if (!here.image)
		return;
	run = table_obtain(&sites->runs, (unsigned long)here.image->bytes + here.offset,
			   (u64)top->away << 60 | count << 32 | top->node, sizeof(*run));
	if (!run->count++)
		*run = (struct site_run){
			site_of(sites, top), here.image, here.offset, count, 1, 0,
			top->away ? top->function : NULL,
		};
	run->weight += track->weight;
}

void sites_add_recording(struct sites *sites, struct decoder *decoder)
{
	static const struct player player = {
		.detail = DETAIL_BRANCHES,
		.enter = enter,
		.run = add_run,
	};

	sites->unit = decoder_unit(decoder);
	decoder_play(decoder, &player, sites);
}

static int by_site(const void *left, const void *right)
{
	const struct site_run *a = left, *b = right;

	return compare(site_number(a->site), site_number(b->site)) ?:
	       compare(a->offset, b->offset) ?: compare(a->length, b->length) ?:
	       strcmp(a->image->path, b->image->path);
}

/* An array of @sites->runs.used, for the caller to free. */
struct site_run *sites_sorted_runs(const struct sites *sites)
{
	return table_sorted(&sites->runs, sizeof(struct site_run), by_site);
}

void sites_free(struct sites *sites)
{
	table_free(&sites->calls);
	table_free(&sites->runs);
	free((void *)sites->numbered);
}
