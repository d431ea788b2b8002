// SPDX-License-Identifier: GPL-2.0-only
#include <stdlib.h>

#include "report/losses.h"

static void add_missing(struct losses *losses, const struct gap *gap)
{
	*(struct gap *)table_obtain(&losses->missing, (unsigned long)gap->detail, 0, sizeof(*gap)) =
		*gap;
}

void losses_note(struct losses *losses, const struct follower *f, const struct event *event)
{
	if (event->type == EVENT_END) {
		losses->bytes += f->piece->len;
		losses->lost_bytes += f->lost_bytes;
	} else if (event->type == EVENT_GAP) {
		losses->gaps++;
		if (event->gap.cause == GAP_IMAGE)
			add_missing(losses, &event->gap);
	}
}

void losses_move(struct losses *sum, struct losses *part)
{
	const struct gap *gap;
	size_t cursor = 0;

	sum->bytes += part->bytes;
	sum->lost_bytes += part->lost_bytes;
	sum->gaps += part->gaps;
	while ((gap = table_next(&part->missing, &cursor)))
		add_missing(sum, gap);
	losses_free(part);
}

static int by_detail(const void *left, const void *right)
{
	return strcmp(gap_detail(left), gap_detail(right));
}

void losses_tell(const struct losses *losses)
{
	struct gap *missing = table_sorted(&losses->missing, sizeof(*missing), by_detail);

	if (losses->gaps && losses->lost_bytes)
		complain("warning: %.1f%% of the trace did not decode (%llu of %llu bytes)",
			 100.0 * (double)losses->lost_bytes / (double)max_u64(losses->bytes, 1),
			 losses->lost_bytes, losses->bytes);
	for (size_t i = 0; i < losses->missing.used; i++)
		complain("warning: missing code: %s", gap_detail(&missing[i]));
	if (losses->gaps)
		complain("warning: the trace has %llu gap%s; \"cstrace check\" gives the causes",
			 losses->gaps, losses->gaps == 1 ? "" : "s");
	free(missing);
}

void losses_free(struct losses *losses)
{
	table_free(&losses->missing);
}
