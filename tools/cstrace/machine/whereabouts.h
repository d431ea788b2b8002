/* SPDX-License-Identifier: GPL-2.0-only */
/* Finding a function on this machine, before there is any trace of it. */
#ifndef CSTRACE_WHEREABOUTS_H
#define CSTRACE_WHEREABOUTS_H

#include "machine/proc.h"
#include "report/command.h"

/* Where its calls begin, those of its clones and inlined copies too. The caller frees both. */
struct whereabouts {
	char *path;		/* of its file; NULL for the kernel */
	u64 *entries;		/* offsets in that, or the kernel's addresses; in order */
	size_t nr;
};

int whereabouts_find(struct whereabouts *where, const struct ids *processes, const char *symbol,
		     const struct options *options);
void whereabouts_vet(const struct ids *processes, const struct options *options);
bool whereabouts_hint_at_kernel(const char *symbol, const struct options *options);

#endif
