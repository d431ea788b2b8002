/* SPDX-License-Identifier: GPL-2.0-only */
/* The ways in which people write the name of a function, and get it wrong. */
#ifndef CSTRACE_SPELLING_H
#define CSTRACE_SPELLING_H

#include "util.h"

#define NR_NEAR	5

/* The names that are nearest to one that matched nothing. Start with only @typed set. */
struct near_names {
	const char *typed;
	struct {
		char *name;
		size_t distance;
	} best[NR_NEAR];
	size_t nr;
};

bool spells(const char *typed, const char *linkage_name, const char *version);
size_t without_clone(const char *linkage_name);
void near_names_try(struct near_names *near, const char *name);
char *near_names_finish(struct near_names *near);

#endif
