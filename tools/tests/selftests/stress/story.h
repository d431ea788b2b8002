/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The turns and returns of a recording's loops in order, a character for each.
 * The story of what was decoded has a wildcard at each gap, so it must match
 * the story of what ran: a gap excuses only what is missing at its own place.
 */
#ifndef STRESS_STORY_H
#define STRESS_STORY_H

#include <stdbool.h>
#include <stdio.h>

struct story {
	size_t length;
	char text[8192];
};

void story_add_turns(struct story *story, unsigned int loop, unsigned int turns);
void story_add_return(struct story *story);
void story_add_gap(struct story *story);
bool story_accounts_for(const struct story *found, const struct story *ran);
void story_print(const struct story *story, const char *title, FILE *to);

#endif /* STRESS_STORY_H */
