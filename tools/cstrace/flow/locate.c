// SPDX-License-Identifier: GPL-2.0-only
/*
 * Trace and perf's records share no clock on most machines. All that is known of
 * a thread's trace is that it was made between two moments, and an exec may lie
 * between them. So start with the program of the first moment, and move on when
 * the trace itself shows the change: a new one starts at its entry point.
 */
#include <stdlib.h>

#include "flow/locate.h"
#include "flow/syscalls.h"

static const struct space *next_space(const struct space *space, u64 until)
{
	return space->next && space->next->moment <= until ? space->next : NULL;
}

static const struct thread *thread_at(const struct locator *locator, s32 tid, u64 moment)
{
	return tasks_thread(&locator->rec->tasks, tid, moment);
}

/* The next time that the visit's ID came to this CPU, or NULL. */
static const struct arrival *next_arrival(const struct locator *locator, const struct visit *visit)
{
	const struct piece *piece = locator->piece;

	for (size_t i = visit->next_arrival; i < piece->nr_arrivals; i++)
		if (piece->arrivals[i].tid == visit->tid && piece->arrivals[i].left >= visit->from)
			return &piece->arrivals[i];
	return NULL;
}

/* A stay that began before perf saw the thread is known by its end. */
static const struct thread *thread_of(const struct locator *locator, const struct arrival *arrival)
{
	return thread_at(locator, arrival->tid, min_u64(arrival->left, locator->piece->to));
}

/* That the thread has got to @arrival may be a guess, so @from stays within a program. */
static void move_to(const struct locator *locator, struct visit *visit,
		    const struct arrival *arrival)
{
	u64 moment = max_u64(visit->from, arrival ? arrival->moment : 0);

	if (arrival)
		visit->next_arrival = arrival - locator->piece->arrivals + 1;
	while (visit->space && next_space(visit->space, moment)) {
		visit->space = visit->space->next;
		visit->from = moment;
	}
}

/* The visit of @tid that starts at @arrival, which may be NULL. */
static struct visit visit_from(const struct locator *locator, s32 tid,
			       const struct arrival *arrival)
{
	const struct piece *piece = locator->piece;
	struct visit visit = { .tid = tid, .from = piece->from, .until = piece->to };
	struct visit ahead;

	visit.thread = arrival ? thread_of(locator, arrival) : thread_at(locator, tid, piece->to);
	visit.space = visit.thread ? visit.thread->space : piece->space;
	if (arrival)
		visit.from = max_u64(visit.from, arrival->moment);
	move_to(locator, &visit, arrival);
	/* Code has run before a cut, so the exec that started the recording is past. */
	if (piece->lead && visit.space && !visit.space->nr && visit.space->next)
		visit.space = visit.space->next;
	for (ahead = visit; arrival && thread_of(locator, arrival) == visit.thread;) {
		visit.until = min_u64(arrival->left, piece->to);
		ahead.next_arrival = arrival - piece->arrivals + 1;
		arrival = next_arrival(locator, &ahead);
		visit.comes_back |= !!arrival;
	}
	return visit;
}

static struct visit *visit_of(struct locator *locator, s32 tid)
{
	const struct visit fresh = { .tid = tid, .from = locator->piece->from };
	struct knowledge *known = &locator->known;

	for (size_t i = 0; i < known->nr_visits; i++)
		if (known->visits[i].tid == tid)
			return &known->visits[i];
	known->visits = grow(known->visits, known->nr_visits, sizeof(fresh));
	known->visits[known->nr_visits] = visit_from(locator, tid, next_arrival(locator, &fresh));
	locator->visit = &known->visits[known->current];
	return &known->visits[known->nr_visits++];
}

static void switch_to(struct locator *locator, s32 tid)
{
	struct visit *visit = visit_of(locator, tid);

	locator->visit = visit;
	locator->known.current = visit - locator->known.visits;
	if (locator->known.blind)
		locator_note_blindness(locator);
	locator_rescope(locator);
}

static void forget(struct knowledge *known)
{
	free(known->visits);
	free(known->claims);
	*known = (struct knowledge){};
}

/* Wait for what the piece before has found out. If that lost its way, @piece starts blind. */
void locator_take_over(struct locator *locator, struct piece *piece)
{
	locator->wait_for_turn(locator->context);
	forget(&locator->known);
	locator->known = *(struct knowledge *)piece->heritage->data;
	free(piece->heritage->data);
	free(piece->heritage);
	piece->starts_blind = locator->known.blind;
	if (piece->starts_blind)
		piece->heritage = NULL;
}

void locator_start(struct locator *locator, const struct piece *piece)
{
	struct knowledge *known = &locator->known;

	locator->piece = piece;
	if (piece->heritage) {
		switch_to(locator, known->visits[known->current].tid);
		return;
	}
	known->nr_visits = 0;
	known->current = 0;
	known->nr_claims = 0;
	known->named = false;
	known->blind = piece->starts_blind;
	switch_to(locator, piece->tid);
}

/* To be called when a piece that has a legacy is over. */
void locator_hand_on(struct locator *locator)
{
	buf_add(locator->piece->legacy, &locator->known, sizeof(locator->known));
	locator->known = (struct knowledge){};
}

void locator_free(struct locator *locator)
{
	forget(&locator->known);
}

/* The trace says that it is in @tid. */
void locator_name(struct locator *locator, s32 tid)
{
	locator->known.named = true;
	if (tid != locator->visit->tid)
		switch_to(locator, tid);
}

/* Code ran that was not followed, and may have mapped anything. */
void locator_lose_sight(struct locator *locator)
{
	if (locator->known.blind || locator->piece->type != PIECE_TRACE)
		return;
	locator->known.blind = true;
	locator_note_blindness(locator);
	locator_rescope(locator);
}

/* An exception will return to @address. If it is a system call, @caller may have made it. */
void locator_leave_user(struct locator *locator, u64 address, int syscall,
			const struct image *caller)
{
	locator->visit->left_at = address;
	locator->visit->in_exec = syscall == SYSCALL_EXECVE || syscall == SYSCALL_EXECVEAT;
	locator_note_syscall(locator, syscall, caller);
}

static bool is_entry_point(struct locator *locator, const struct space *space, u64 address)
{
	const struct mapping *mapping = NULL;

	while ((mapping = space_next_at(space, address, mapping)))
		if (image_load(&locator->rec->images, mapping->image) &&
		    address - mapping->bias == mapping->image->entry)
			return true;
	return false;
}

/* Whether a new thread of @space may start at @address. */
static bool follows_clone(struct locator *locator, const struct space *space, u64 address)
{
	const struct mapping *mapping = NULL;

	while ((mapping = space_next_at(space, address, mapping))) {
		int syscall = image_load(&locator->rec->images, mapping->image) ?
			      code_syscall_before(mapping->image, address - mapping->bias) : -1;

		if (syscall == SYSCALL_CLONE || syscall == SYSCALL_CLONE3)
			return true;
	}
	return false;
}

/* The first of the visit's space and those after it that has code at @address, or NULL. */
static const struct space *space_with(const struct visit *visit, u64 address)
{
	const struct space *space = visit->space;

	while (space && !space_next_at(space, address, NULL))
		space = next_space(space, visit->until);
	return space;
}

/* A system call that is restarted goes back by one instruction. */
static bool goes_on_at(const struct visit *visit, u64 address)
{
	return address == visit->left_at || address + INSN_SIZE == visit->left_at;
}

/* The threads that may be at an address. */
struct suspects {
	s32 tid;		/* of the first */
	size_t nr;
	const struct space *space;	/* NULL if they have different code there */
};

static void suspect(struct suspects *suspects, const struct visit *visit, u64 address)
{
	const struct space *space = space_with(visit, address);

	if (!space || (suspects->nr && visit->tid == suspects->tid))
		return;
	if (!suspects->nr++) {
		suspects->tid = visit->tid;
		suspects->space = space;
	} else if (suspects->space &&
		   !mappings_agree(space_next_at(space, address, NULL),
				   space_next_at(suspects->space, address, NULL))) {
		suspects->space = NULL;
	}
}

/*
 * Without context IDs, perf's records tell which threads came to the CPU, but not
 * where in the trace. A thread goes on where it left off, unless a signal comes.
 * Returns whether just one can be at @address, or none.
 */
static bool find_thread(struct locator *locator, u64 address)
{
	const struct piece *piece = locator->piece;
	struct suspects likely = {}, all = {};

	for (size_t i = 0; i < piece->nr_arrivals; i++) {
		const struct visit *visit = visit_of(locator, piece->arrivals[i].tid);

		suspect(&all, visit, address);
		if (!visit->left_at || visit->in_exec || goes_on_at(visit, address))
			suspect(&likely, visit, address);
	}
	if (!likely.nr)
		likely = all;
	if (likely.nr == 1 && likely.tid != locator->visit->tid)
		switch_to(locator, likely.tid);
	if (likely.nr <= 1)
		return true;

	/* Any of them may now run on, unnoticed. */
	for (size_t i = 0; i < locator->known.nr_visits; i++)
		if (space_with(&locator->known.visits[i], address))
			locator->known.visits[i].left_at = 0;
	visit_of(locator, -1)->space = likely.space;
	switch_to(locator, -1);
	return false;
}

/* The thread does not go on where it left off. It may have been away, or its ID used again. */
static bool has_new_thread(struct locator *locator, u64 address)
{
	struct visit *visit = locator->visit;
	const struct arrival *arrival = next_arrival(locator, visit);
	const struct thread *thread = arrival ? thread_of(locator, arrival) : NULL;

	if (!thread || thread == visit->thread) {
		move_to(locator, visit, arrival);
		return false;
	}
	if (!follows_clone(locator, thread->space, address) && space_with(visit, address))
		return false;
	*visit = visit_from(locator, visit->tid, arrival);
	return true;
}

/* User space goes on at @address. */
enum entry locator_enter_user(struct locator *locator, u64 address)
{
	const struct piece *piece = locator->piece;
	const struct space *before, *next;
	const struct mapping *first;
	struct visit *visit;
	bool was_seen, is_exec;

	if (!locator->known.named && piece->nr_arrivals && !find_thread(locator, address))
		return ENTRY_UNKNOWN_THREAD;
	visit = locator->visit;
	before = visit->space;
	was_seen = visit->left_at;
	if (!before || goes_on_at(visit, address))
		return ENTRY_PLAIN;
	if ((was_seen || !space_with(visit, address)) && has_new_thread(locator, address))
		before = visit->space;

	next = next_space(visit->space, visit->until);
	if (next && ((visit->in_exec && visit->space == before) ||
		     is_entry_point(locator, next, address)))
		visit->space = next;
	visit->space = space_with(visit, address) ?: visit->space;
	visit->left_at = address;
	visit->in_exec = false;
	if (locator->known.blind)
		locator_note_blindness(locator);
	locator_rescope(locator);

	is_exec = visit->space != before;
	/* The kernel has mapped the program, and then the loader, which starts here. */
	first = is_exec ? space_next_at(visit->space, address, NULL) : NULL;
	if (first && !first->contested)
		visit->loaded = max_u64(visit->loaded, first->moment);
	/* The piece may start long after an exec, or the record before may end within one. */
	if (!was_seen)
		is_exec = (is_exec || !(piece->starts_blind || piece->lead)) &&
			  is_entry_point(locator, visit->space, address);
	return is_exec ? ENTRY_EXEC : ENTRY_PLAIN;
}
