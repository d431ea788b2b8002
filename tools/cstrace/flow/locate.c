// SPDX-License-Identifier: GPL-2.0-only
/*
 * Trace and perf's records share no clock on most machines. All that is known
 * of a piece is that it was made between two moments, and an exec or a dlopen
 * may lie between them. So start with what was mapped at the first moment, and
 * move on when the trace itself shows the change: a new program starts at its
 * entry point after an execve, a new library at its DT_INIT after an mmap.
 */
#include <stdlib.h>

#include "flow/locate.h"

/* arm64's numbers, whatever the host's are. */
#define SYSCALL_EXECVE		221
#define SYSCALL_MMAP		222
#define SYSCALL_EXECVEAT	281

void locator_start(struct locator *locator, const struct piece *piece)
{
	locator->piece = piece;
	locator->nr_visits = 0;
	locator->mmaps = 0;
	memset(locator->claims, 0, sizeof(locator->claims));
	locator_switch(locator, piece->tid);
}

void locator_free(struct locator *locator)
{
	free(locator->visits);
}

static const struct space *next_space(const struct locator *locator, const struct space *space)
{
	return space->next && space->next->moment <= locator->piece->to ? space->next : NULL;
}

/* Move on to the next time that the thread came to this CPU. */
static void next_arrival(const struct locator *locator, struct visit *visit)
{
	const struct piece *piece = locator->piece;

	while (visit->next_arrival < piece->nr_arrivals) {
		const struct arrival *arrival = &piece->arrivals[visit->next_arrival++];

		if (arrival->tid == visit->tid) {
			visit->from = arrival->moment;
			break;
		}
	}
	while (visit->space && visit->space->next && visit->space->next->moment <= visit->from)
		visit->space = visit->space->next;
}

void locator_switch(struct locator *locator, s32 tid)
{
	const struct thread *thread;

	for (size_t i = 0; i < locator->nr_visits; i++) {
		locator->visit = &locator->visits[i];
		if (locator->visit->tid == tid)
			return;
	}
	thread = tasks_thread(&locator->rec->tasks, tid, locator->piece->to);
	locator->visits = grow(locator->visits, locator->nr_visits, sizeof(*locator->visits));
	locator->visit = &locator->visits[locator->nr_visits++];
	*locator->visit = (struct visit){
		.tid = tid,
		.thread = thread,
		.space = thread ? thread->space : NULL,
		.from = locator->piece->from,
	};
	next_arrival(locator, locator->visit);
	for (size_t i = locator->visit->next_arrival; i < locator->piece->nr_arrivals; i++)
		locator->visit->comes_back |= locator->piece->arrivals[i].tid == tid;
}

/* An exception will return to @address. A system call's @number is -1 if unknown. */
void locator_leave_user(struct locator *locator, u64 address, bool is_syscall, int number)
{
	locator->visit->left_at = address;
	locator->visit->in_exec = number == SYSCALL_EXECVE || number == SYSCALL_EXECVEAT;
	locator->mmaps += is_syscall && (number == SYSCALL_MMAP || number < 0);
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

/* The thread goes on at @address. Returns whether that is in a new program. */
bool locator_enter_user(struct locator *locator, u64 address)
{
	struct visit *visit = locator->visit;
	const struct space *before = visit->space, *next;

	/* A system call that is restarted goes back by one instruction. */
	if (!before || address == visit->left_at || address + 4 == visit->left_at)
		return false;
	/* If it went on from there, it did so on another CPU. */
	if (visit->left_at)
		next_arrival(locator, visit);

	next = next_space(locator, visit->space);
	if (next && ((visit->in_exec && visit->space == before) ||
		     is_entry_point(locator, next, address)))
		visit->space = next;
	for (next = visit->space; next; next = next_space(locator, next)) {
		if (space_next_at(next, address, NULL)) {
			visit->space = next;
			break;
		}
	}
	visit->left_at = address;
	visit->in_exec = false;
	return visit->space != before;
}

/* The mapping in force at @moment, or else the first one after it. */
static const struct mapping *mapping_at(const struct space *space, u64 address, u64 moment)
{
	const struct mapping *best = NULL, *m = NULL;

	while ((m = space_next_at(space, address, m)))
		if (!best || (m->moment <= moment ?
			      best->moment > moment || m->moment > best->moment :
			      m->moment < best->moment))
			best = m;
	return best;
}

/* The mapping that replaces @old now that the trace comes to @address, or @old. */
static const struct mapping *successor(struct locator *locator, const struct mapping *old,
				       u64 address, struct gap *gap)
{
	const struct mapping *best = old, *m = NULL;

	while ((m = space_next_at(locator->visit->space, address, m))) {
		if (m->moment <= old->moment || m->moment > locator->piece->to)
			continue;
		image_load(&locator->rec->images, m->image);
		if (m->image->init == NO_OFFSET && m->image != old->image)
			*gap = (struct gap){ GAP_AMBIGUOUS, NULL };
		else if (address - m->bias == m->image->init &&
			 (best == old || m->moment < best->moment))
			best = m;
	}
	return best;
}

static const struct mapping *settle_contest(struct locator *locator, const struct mapping *first,
					    u64 address, struct gap *gap)
{
	struct claim claim = { locator->visit->space, first, 0 }, *claims = locator->claims;
	size_t i;

	for (i = 0; i < NR_RECENT - 1; i++) {
		if (claims[i].space == claim.space && mapping_covers(claims[i].mapping, address) &&
		    claims[i].mapping->moment >= first->moment) {
			claim = claims[i];
			break;
		}
	}
	/* A mapping that was made during this piece is new itself when first met. */
	if (locator->mmaps > claim.mmaps &&
	    (i < NR_RECENT - 1 || first->moment <= locator->visit->from))
		claim.mapping = successor(locator, claim.mapping, address, gap);
	claim.mmaps = locator->mmaps;
	memmove(claims + 1, claims, i * sizeof(claim));
	claims[0] = claim;
	return claim.mapping;
}

static const struct mapping *search(struct locator *locator, u64 address, struct gap *gap)
{
	struct recording *rec = locator->rec;
	const struct visit *visit = locator->visit;
	const struct mapping *mapping = NULL;
	const char *problem = NULL;

	if (is_kernel_address(address)) {
		mapping = space_next_at(&rec->tasks.kernel, address, NULL);
		problem = rec->tasks.kernel_image->problem;
		if (!problem)
			problem = "[kernel]: code ran that is not in kcore";
	} else if (visit->space) {
		mapping = mapping_at(visit->space, address, visit->from);
		if (mapping && mapping->contested)
			mapping = settle_contest(locator, mapping, address, gap);
	} else if (visit->tid < 0) {
		*gap = (struct gap){ GAP_UNKNOWN_THREAD, NULL };
		return NULL;
	}
	if (mapping && image_load(&rec->images, mapping->image))
		return mapping;
	*gap = (struct gap){ GAP_IMAGE, mapping ? mapping->image->problem : problem };
	return NULL;
}

/* The mapping at @address, its image loaded. If there is none, or a doubt, @gap says so. */
const struct mapping *locator_find(struct locator *locator, u64 address, struct gap *gap)
{
	const struct mapping *mapping;

	if (locator->recent_space != locator->visit->space) {
		locator->recent_space = locator->visit->space;
		memset((void *)locator->recent, 0, sizeof(locator->recent));
	}
	for (size_t i = 0; i < NR_RECENT; i++)
		if (mapping_covers(locator->recent[i], address))
			return locator->recent[i];
	mapping = search(locator, address, gap);
	if (mapping && !mapping->contested)
		locator->recent[locator->next_recent++ % NR_RECENT] = mapping;
	return mapping;
}
