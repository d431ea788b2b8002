/* SPDX-License-Identifier: GPL-2.0-only */
/* What scanning and playing share: the open recording, and a worker's place in the selection. */
#ifndef CSTRACE_READING_H
#define CSTRACE_READING_H

#include "flow/decode.h"

/* The selected times in a clock's unit, both included. */
struct period {
	u64 from, to;
};

struct decoder {
	struct recording rec;
	struct decoder_settings settings;
	struct clock clock;
	struct symbol inlined;	/* stands for the selected function where it has no symbol */
	char *file, *root;	/* in a folder of "cstrace record" */
};

struct cursor {
	u64 instructions;	/* in the piece, up to the last event */
	u64 timestamp;		/* the last one in the piece, or 0 */
	s32 tid;
	bool in_piece, thread_selected, cpu_selected, time_selected;
	bool selected;		/* by all three */
};

struct clock clock_of(const struct recording *rec, double timestamp_hz);

struct period selection_period(const struct selection *selection, const struct clock *clock);
bool selection_has_process(const struct selection *selection, s32 pid);
bool selection_has_thread(const struct selection *selection, s32 pid, s32 tid);
bool selection_has_cpu(const struct selection *selection, s32 cpu);

void cursor_meet(struct cursor *cursor, const struct decoder *decoder, const struct follower *f);
void cursor_pass(struct cursor *cursor, const struct decoder *decoder, const struct follower *f,
		 const struct event *event);

/* To be called first for each event. Returns the instructions since the one before. */
static inline u64 cursor_reach(struct cursor *cursor, const struct decoder *decoder,
			       const struct follower *f)
{
	u64 count;

	/* Instructions before a change of thread are the old one's. */
	if (!cursor->in_piece ||
	    (cursor->tid != follower_tid(f) && cursor->instructions == f->instructions))
		cursor_meet(cursor, decoder, f);
	count = f->instructions - cursor->instructions;
	cursor->instructions = f->instructions;
	return count;
}

/* To be called last for each event. */
static inline void cursor_leave(struct cursor *cursor, const struct decoder *decoder,
				const struct follower *f, const struct event *event)
{
	if (event->type != EVENT_BRANCH || event->kind == BRANCH_ERET)
		cursor_pass(cursor, decoder, f, event);
}

#endif
