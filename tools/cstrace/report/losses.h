/* SPDX-License-Identifier: GPL-2.0-only */
/* What a report could not see, to be told before what it did. */
#ifndef CSTRACE_LOSSES_H
#define CSTRACE_LOSSES_H

#include "flow/follow.h"

struct losses {
	u64 bytes, lost_bytes, gaps;
	struct table missing;	/* a gap for each piece of code that is not at hand */
};

void losses_note(struct losses *losses, const struct follower *f, const struct event *event);
void losses_move(struct losses *sum, struct losses *part);
void losses_tell(const struct losses *losses);
void losses_free(struct losses *losses);

#endif
