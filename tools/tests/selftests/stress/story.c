// SPDX-License-Identifier: GPL-2.0-only
/* See story.h. */
#include <fnmatch.h>

#include "story.h"
#include "stress.h"

static void add(struct story *story, char letter, size_t count)
{
	if (story->length + count >= sizeof(story->text))
		errx(1, "a recording has more than %zu turns", sizeof(story->text));
	memset(story->text + story->length, letter, count);
	story->length += count;
}

void story_add_turns(struct story *story, unsigned int loop, unsigned int turns)
{
	add(story, 'a' + loop, turns);
}

void story_add_return(struct story *story)
{
	add(story, '.', 1);
}

void story_add_gap(struct story *story)
{
	if (!story->length || story->text[story->length - 1] != '*')
		add(story, '*', 1);
}

bool story_accounts_for(const struct story *found, const struct story *ran)
{
	return !fnmatch(found->text, ran->text, 0);
}

void story_print(const struct story *story, const char *title, FILE *to)
{
	fprintf(to, "%s:", title);
	for (const char *at = story->text; *at;) {
		size_t run = strspn(at, (char[]) { *at, 0 });

		if (*at >= 'a')
			fprintf(to, " %zu", run);
		fputc(*at, to);
		at += run;
	}
	fputc('\n', to);
}
