// SPDX-License-Identifier: GPL-2.0-only
#include <stdio.h>
#include <stdlib.h>

#include "report/calltree.h"
#include "report/excerpt.h"

#define MAX_DETAILED	BIT(19)	/* happenings, after which short calls are left out */
#define MAX_CAUSES	12

/* A call if it has a function, a note if it has a name, and otherwise a return. */
struct happening {
	double time;
	const struct function *function;
	char *name;		/* with the detail after its zero */
};

void excerpt_enter(struct excerpt *excerpt, const struct track *track, const struct frame *frame)
{
	*APPEND(excerpt->list, excerpt->nr) =
		(struct happening){ .time = track->time, .function = frame->function };
}

/* In a very long excerpt, a call that took a @negligible time is dropped. */
void excerpt_leave(struct excerpt *excerpt, const struct track *track, double negligible)
{
	const struct happening *last = &excerpt->list[excerpt->nr - 1];

	if (excerpt->nr > MAX_DETAILED && last->function && track->time - last->time < negligible)
		excerpt->nr--;
	else
		*APPEND(excerpt->list, excerpt->nr) = (struct happening){ .time = track->time };
}

void excerpt_note(struct excerpt *excerpt, const struct track *track, const char *name,
		  const char *detail)
{
	if (excerpt->nr && excerpt->nr < MAX_DETAILED)
		*APPEND(excerpt->list, excerpt->nr) = (struct happening){
			.time = track->time,
			.name = format("%s%c%s", name, '\0', detail ?: ""),
		};
}

static void play_happening(struct track *track, const struct player *player,
			   const struct happening *happening)
{
	if (happening->function) {
		*APPEND(track->stack, track->depth) =
			(struct frame){ .function = happening->function, .start = track->time };
		player->enter(track, track_top(track));
	} else if (!happening->name) {
		player->leave(track, track_top(track));
		track->depth--;
	} else if (player->note) {
		const char *detail = happening->name + strlen(happening->name) + 1;

		player->note(track, happening->name, *detail ? detail : NULL);
	}
}

/* The player gets one track, whose time starts with the call. */
void excerpt_play(const struct excerpt *excerpt, const struct player *player, void *shared)
{
	double start = excerpt->list->time;
	struct track track = excerpt->track;

	track.shared = shared;
	track.state = zalloc(player->state_size);
	track.origin += (u64)start;
	track.time = 0;
	track.stack = NULL;
	track.depth = 0;
	track.hidden = 0;
	if (player->open)
		player->open(&track);
	for (size_t i = 0; i < excerpt->nr; i++) {
		track.time = excerpt->list[i].time - start;
		play_happening(&track, player, &excerpt->list[i]);
	}
	if (player->close)
		player->close(&track);
	free(track.stack);
	free(track.state);
}

static void enter_tree(struct track *track, struct frame *frame)
{
	frame->node = calltree_call(track->shared,
				    has_caller(track, frame) ? frame[-1].node : CALLTREE_ROOT,
				    frame->function);
}

static void leave_tree(struct track *track, struct frame *frame)
{
	((struct calltree *)track->shared)->nodes[frame->node].time += track->time - frame->start;
}

/* The chain of callees that took over half of the time, for the caller to free. */
char *excerpt_cause(const struct excerpt *excerpt)
{
	double half = (excerpt->list[excerpt->nr - 1].time - excerpt->list->time) / 2;
	struct calltree tree = {};
	char *text = NULL;
	size_t len = 0;
	FILE *out = checked(open_memstream(&text, &len));

	calltree_call(&tree, CALLTREE_ROOT, excerpt->list->function);
	excerpt_play(excerpt, &(struct player){ .enter = enter_tree, .leave = leave_tree }, &tree);
	for (u32 at = tree.nodes[CALLTREE_ROOT].child, depth = 0; at && depth < MAX_CAUSES;) {
		const struct call_node *node = &tree.nodes[at];

		if (node->time > half)
			fprintf(out, "%s%s", depth++ ? " > " : "", node->function->name);
		at = node->time > half ? node->child : node->sibling;
	}
	fclose(out);
	calltree_free(&tree);
	return text;
}

void excerpt_empty(struct excerpt *excerpt)
{
	while (excerpt->nr)
		free(excerpt->list[--excerpt->nr].name);
	free(excerpt->list);
	excerpt->list = NULL;
}
