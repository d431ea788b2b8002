/* SPDX-License-Identifier: GPL-2.0-only */
/* Which thread a piece of trace is in (locate.c), and which code lies at an address (lookup.c). */
#ifndef CSTRACE_LOCATE_H
#define CSTRACE_LOCATE_H

#include "decoder.h"
#include "input/piece.h"

#define NR_RECENT	8
#define ANY_SYSCALL	(-1)
#define NO_SYSCALL	(-2)

/* One thread's progress through the fragment. */
struct visit {
	s32 tid;
	const struct thread *thread;
	const struct space *space;
	u64 from, until;	/* it is between these moments */
	size_t next_arrival;
	u64 left_at;		/* where it last left or entered user space, or 0 */
	const struct space *unwatched, *vetted;	/* lookup.c has looked through these */
	bool in_exec;
	bool comes_back;	/* after a stay on another CPU */

	/* Its system calls so far. */
	u64 mmaps;		/* that may have mapped code */
	u64 loaded;		/* its dynamic loader has got at least to this moment */
	u64 file_steps;		/* the loader's mmaps and mprotects since it opened a file */
	bool saw_file;		/* the loader has opened or closed one */
	bool lost_count;	/* it closed one, and the trace does not tell which */
	bool mapped_by_hand, protected_by_hand;	/* by other code than the loader */
	const struct image *remapper;	/* it has made an mremap, and has not returned yet */
};

/* A contested mapping that a thread has been in. */
struct claim {
	s32 tid;
	const struct space *space;
	struct mapping mapping;
	u64 mmaps;		/* the thread's count when it was last there */
	bool in_doubt;
};

/* A range of addresses with one answer: part of an image, or else a gap. */
struct region {
	u64 start, end, bias;
	const struct image *image;
	struct gap gap;
	const struct view *view;	/* for the caller to fill in */
};

/* What is known of a fragment so far. A piece hands it on to the next. */
struct knowledge {
	struct visit *visits;
	size_t nr_visits, current;
	struct claim *claims;
	size_t nr_claims;
	bool named;		/* the trace tells its threads itself */
	bool blind;		/* code has run that was not followed */
};

struct locator {
	struct recording *rec;
	void (*wait_for_turn)(void *context);	/* returns when all earlier pieces are done */
	void *context;
	bool is_scout;		/* it only tries a piece out, and leaves no marks */

	const struct piece *piece;
	struct knowledge known;
	struct visit *visit;

	/* An address has one answer for as long as the scope has one value, in any piece. */
	u64 scope, nr_passing_scopes;
	struct region recent[NR_RECENT], scratch;
	unsigned int next_recent;
};

enum entry { ENTRY_PLAIN, ENTRY_EXEC, ENTRY_UNKNOWN_THREAD };

void locator_take_over(struct locator *locator, struct piece *piece);
void locator_start(struct locator *locator, const struct piece *piece);
void locator_hand_on(struct locator *locator);
void locator_name(struct locator *locator, s32 tid);
void locator_leave_user(struct locator *locator, u64 address, int syscall,
			const struct image *caller);
enum entry locator_enter_user(struct locator *locator, u64 address);
void locator_lose_sight(struct locator *locator);
void locator_free(struct locator *locator);

void locator_rescope(struct locator *locator);
void locator_note_blindness(struct locator *locator);
void locator_note_syscall(struct locator *locator, int syscall, const struct image *caller);
void locator_note_return(struct locator *locator, const struct block *to);
struct region *locator_find(struct locator *locator, u64 address);

#endif
