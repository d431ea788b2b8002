// SPDX-License-Identifier: GPL-2.0-only
/*
 * Trace and perf's records share no clock on most machines. All that is known
 * of a piece is that it was made between two moments, and an exec or a dlopen
 * may lie between them. So start with what was mapped at the first moment, and
 * move on when the trace itself shows the change: a new program starts at its
 * entry point after an execve, a new library at its DT_INIT after an mmap.
 * Where code was replaced and the trace cannot show when, none of it is decoded.
 */
#include <stdlib.h>

#include "flow/locate.h"

/* arm64's numbers, whatever the host's are. */
#define SYSCALL_EXECVE		221
#define SYSCALL_MMAP		222
#define SYSCALL_MPROTECT	226
#define SYSCALL_EXECVEAT	281
#define SYSCALL_PKEY_MPROTECT	288

#define PASSING_SCOPE		BIT(63)

/* To be called whenever an address may have got another answer. */
static void update_scope(struct locator *locator)
{
	const struct moments *contests = &locator->rec->tasks.contests;
	const struct visit *visit = locator->visit;
	u64 scope = visit->space ? (u64)visit->space->number << 32 : visit->tid < 0;

	if (visit->space && visit->space->nr_edges) {
		if (moments_between(contests, visit->from, locator->piece->to))
			scope = PASSING_SCOPE | locator->nr_passing_scopes++;
		else
			scope |= moments_up_to(contests, visit->from);
	}
	if (scope != locator->scope)
		memset(locator->recent, 0, sizeof(locator->recent));
	locator->scope = scope;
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

static struct visit *find_visit(struct locator *locator, s32 tid)
{
	for (size_t i = 0; i < locator->nr_visits; i++)
		if (locator->visits[i].tid == tid)
			return &locator->visits[i];
	return NULL;
}

static void switch_to(struct locator *locator, s32 tid)
{
	const struct piece *piece = locator->piece;
	struct visit *visit = find_visit(locator, tid);

	if (!visit) {
		const struct thread *thread = tasks_thread(&locator->rec->tasks, tid, piece->to);

		locator->visits = grow(locator->visits, locator->nr_visits, sizeof(*visit));
		visit = &locator->visits[locator->nr_visits++];
		*visit = (struct visit){
			.tid = tid,
			.thread = thread,
			.space = thread ? thread->space : piece->space,
			.from = piece->from,
		};
		next_arrival(locator, visit);
		/* Code has run before a cut, so the exec that started the recording is past. */
		if (piece->lead && visit->space && !visit->space->nr && visit->space->next)
			visit->space = visit->space->next;
		for (size_t i = visit->next_arrival; i < piece->nr_arrivals; i++)
			visit->comes_back |= piece->arrivals[i].tid == tid;
	}
	locator->visit = visit;
	update_scope(locator);
}

void locator_start(struct locator *locator, const struct piece *piece)
{
	locator->piece = piece;
	locator->nr_visits = 0;
	locator->named = false;
	locator->mmaps = 0;
	locator->mapped_by_hand = false;
	locator->blind = piece->starts_blind;
	locator->nr_claims = 0;
	switch_to(locator, piece->tid);
}

void locator_free(struct locator *locator)
{
	free(locator->visits);
	free(locator->claims);
}

/* The trace says that it is in @tid. */
void locator_name(struct locator *locator, s32 tid)
{
	locator->named = true;
	if (tid != locator->visit->tid)
		switch_to(locator, tid);
}

/* Code ran that was not followed, and may have mapped anything. */
void locator_lose_sight(struct locator *locator)
{
	if (locator->blind)
		return;
	locator->blind = true;
	update_scope(locator);
}

static bool is_loader(const struct image *image)
{
	const char *name = image ? basename(image->path) : "";

	return !strncmp(name, "ld-", 3) || !strcmp(name, "linker64");
}

/* An exception will return to @address. If it is a system call, @caller may have made it. */
void locator_leave_user(struct locator *locator, u64 address, int syscall,
			const struct image *caller)
{
	bool maps = syscall == SYSCALL_MMAP || syscall == ANY_SYSCALL;

	locator->visit->left_at = address;
	locator->visit->in_exec = syscall == SYSCALL_EXECVE || syscall == SYSCALL_EXECVEAT;
	if (!maps && syscall != SYSCALL_MPROTECT && syscall != SYSCALL_PKEY_MPROTECT)
		return;
	locator->mmaps += maps;
	/* Protection matters only if some program made its code writable. */
	if (maps || locator->rec->tasks.rewritten)
		locator->mapped_by_hand |= !is_loader(caller);
	update_scope(locator);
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

/* The first of @space and those after it that has code at @address, or NULL. */
static const struct space *space_with(const struct locator *locator, const struct space *space,
				      u64 address)
{
	while (space && !space_next_at(space, address, NULL))
		space = next_space(locator, space);
	return space;
}

/* A system call that is restarted goes back by one instruction. */
static bool goes_on_at(const struct visit *visit, u64 address)
{
	return address == visit->left_at || address + INSN_SIZE == visit->left_at;
}

/* The first thread to arrive that has code at @address, and perhaps has not run yet. Or -1. */
static s32 arrival_with(struct locator *locator, u64 address, bool new_only)
{
	const struct piece *piece = locator->piece;

	for (size_t i = 0; i < piece->nr_arrivals; i++) {
		s32 tid = piece->arrivals[i].tid;
		const struct visit *visit = find_visit(locator, tid);
		const struct thread *thread = tasks_thread(&locator->rec->tasks, tid, piece->to);

		if (thread && !(new_only && visit && visit->left_at) &&
		    space_with(locator, thread->space, address))
			return tid;
	}
	return -1;
}

/* The first thread to arrive whose next program starts at @address, or -1. */
static s32 arrival_starting_at(struct locator *locator, u64 address)
{
	const struct piece *piece = locator->piece;

	for (size_t i = 0; i < piece->nr_arrivals; i++) {
		s32 tid = piece->arrivals[i].tid;
		const struct visit *visit = find_visit(locator, tid);
		const struct thread *thread = tasks_thread(&locator->rec->tasks, tid, piece->to);
		const struct space *space = visit ? visit->space : thread ? thread->space : NULL;

		space = space ? next_space(locator, space) : NULL;
		if (space && is_entry_point(locator, space, address))
			return tid;
	}
	return -1;
}

/*
 * Without context IDs, perf's records tell which threads came to the CPU and in
 * what order, but not where in the trace. A thread goes on where it left off.
 */
static s32 guess_thread(struct locator *locator, u64 address)
{
	const struct visit *visit = locator->visit;
	s32 tid;

	if (goes_on_at(visit, address))
		return visit->tid;
	for (size_t i = 0; i < locator->nr_visits; i++)
		if (goes_on_at(&locator->visits[i], address))
			return locator->visits[i].tid;
	tid = arrival_starting_at(locator, address);
	if (tid >= 0)
		return tid;
	tid = arrival_with(locator, address, true);
	if (tid < 0 && !space_with(locator, visit->space, address))
		tid = arrival_with(locator, address, false);
	return tid < 0 ? visit->tid : tid;
}

/* User space goes on at @address. Returns whether an exec seems to have led there. */
bool locator_enter_user(struct locator *locator, u64 address)
{
	const struct space *before, *next;
	struct visit *visit;
	bool was_seen;

	if (!locator->named && locator->piece->nr_arrivals) {
		s32 tid = guess_thread(locator, address);

		if (tid != locator->visit->tid)
			switch_to(locator, tid);
	}
	visit = locator->visit;
	before = visit->space;
	was_seen = visit->left_at;
	if (!before || goes_on_at(visit, address))
		return false;
	/* If it went on from there, it did so on another CPU. */
	if (was_seen)
		next_arrival(locator, visit);

	next = next_space(locator, visit->space);
	if (next && ((visit->in_exec && visit->space == before) ||
		     is_entry_point(locator, next, address)))
		visit->space = next;
	next = space_with(locator, visit->space, address);
	if (next)
		visit->space = next;
	visit->left_at = address;
	visit->in_exec = false;
	update_scope(locator);
	if (was_seen)
		return visit->space != before;
	/* The piece may start long after an exec, or the record before may end within one. */
	return (visit->space != before || !locator->piece->starts_blind) &&
	       is_entry_point(locator, visit->space, address);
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

/* The newest mapping at @address that the trace has been in, unless it is older than @first. */
static struct claim *find_claim(struct locator *locator, const struct mapping *first, u64 address)
{
	struct claim *best = NULL;

	for (size_t i = 0; i < locator->nr_claims; i++) {
		struct claim *claim = &locator->claims[i];

		if (claim->space == locator->visit->space &&
		    mapping_covers(claim->mapping, address) &&
		    claim->mapping->moment >= (best ? best->mapping : first)->moment)
			best = claim;
	}
	return best;
}

/* Walk the mappings at @address that were made after @old, while the piece was. */
static const struct mapping *next_rival(struct locator *locator, const struct mapping *old,
					u64 address, const struct mapping *m)
{
	while ((m = space_next_at(locator->visit->space, address, m))) {
		if (m->moment > old->moment && m->moment <= locator->piece->to) {
			image_load(&locator->rec->images, m->image);
			break;
		}
	}
	return m;
}

/* The library that starts at @address, in place of @old, or NULL. */
static const struct mapping *successor(struct locator *locator, const struct mapping *old,
				       u64 address)
{
	const struct mapping *best = NULL, *m = NULL;

	while ((m = next_rival(locator, old, address, m)))
		if (address - m->bias == m->image->init && (!best || m->moment < best->moment))
			best = m;
	return best;
}

/* Whether @rival may have come into force without the trace showing it. */
static bool may_have_come(const struct locator *locator, const struct mapping *rival)
{
	if (locator->blind || rival->tid != locator->visit->tid)
		return true;
	if (image_is_anonymous(rival->image))
		return locator->mapped_by_hand;
	return rival->image->init == NO_OFFSET && locator->mmaps;
}

static bool is_in_doubt(struct locator *locator, const struct mapping *mapping, u64 address)
{
	const struct mapping *m = NULL;

	while ((m = next_rival(locator, mapping, address, m)))
		if (!mappings_agree(m, mapping) && may_have_come(locator, m))
			return true;
	return false;
}

/*
 * Whether the piece began while @mapping was being loaded, and now reaches its
 * DT_INIT. Its data takes one more mmap, and another library would take two.
 */
static bool is_still_loading(struct locator *locator, const struct mapping *mapping, u64 address)
{
	return locator->mmaps < 2 && image_load(&locator->rec->images, mapping->image) &&
	       address - mapping->bias == mapping->image->init;
}

/* The mapping that is in force, of @first and those that replace it. */
static const struct mapping *settle_contest(struct locator *locator, const struct mapping *first,
					    u64 address)
{
	struct claim *claim = find_claim(locator, first, address);
	const struct mapping *mapping = claim ? claim->mapping : first, *next = NULL;

	/* A mapping that was made during this piece is new itself when first met. */
	if (claim ? locator->mmaps > claim->mmaps :
		    locator->mmaps && first->moment <= locator->visit->from &&
		    !is_still_loading(locator, first, address))
		next = successor(locator, mapping, address);
	if (claim && !next) {
		claim->mmaps = locator->mmaps;
		return mapping;
	}
	mapping = next ? next : first;
	locator->claims = grow(locator->claims, locator->nr_claims, sizeof(*claim));
	locator->claims[locator->nr_claims++] =
		(struct claim){ locator->visit->space, mapping, locator->mmaps };
	update_scope(locator);
	return mapping;
}

static struct region nothing_at(u64 address, enum gap_cause cause, const char *detail)
{
	return (struct region){ .start = address, .end = address, .gap = { cause, detail } };
}

static struct region region_of(struct locator *locator, const struct space *space,
			       const struct mapping *mapping, u64 address)
{
	struct region region = {
		.start = mapping->start,
		.end = mapping->end,
		.bias = mapping->bias,
		.image = mapping->image,
	};

	space_narrow(space, address, &region.start, &region.end);
	if (!image_load(&locator->rec->images, mapping->image))
		region.gap = (struct gap){ GAP_IMAGE, mapping->image->problem };
	return region;
}

/* In a space whose mappings have no times, any that disagree are in doubt for ever. */
static struct region search_timeless(struct locator *locator, const struct space *space,
				     u64 address, const char *problem)
{
	const struct mapping *first = space_next_at(space, address, NULL), *m = first;
	struct region region;

	if (!first)
		return nothing_at(address, GAP_IMAGE, problem);
	region = region_of(locator, space, first, address);
	while ((m = space_next_at(space, address, m)))
		if (!mappings_agree(m, first))
			region.gap = (struct gap){ GAP_AMBIGUOUS, NULL };
	return region;
}

static struct region search_process(struct locator *locator, u64 address)
{
	const struct space *space = locator->visit->space;
	const struct mapping *mapping = mapping_at(space, address, locator->visit->from);
	struct region region;

	if (mapping && mapping->contested)
		mapping = settle_contest(locator, mapping, address);
	if (mapping && mapping->contested && is_in_doubt(locator, mapping, address)) {
		region = region_of(locator, space, mapping, address);
		region.gap = (struct gap){ GAP_AMBIGUOUS, NULL };
		return region;
	}
	if (space->jit && (!mapping || image_is_anonymous(mapping->image))) {
		const char *problem = space->jit->dump->problem;

		region = search_timeless(locator, space->jit, address,
					 problem ? problem : "code ran that is not in the jitdump");
		space_narrow(space, address, &region.start, &region.end);
		return region;
	}
	return mapping ? region_of(locator, space, mapping, address) :
			 nothing_at(address, GAP_IMAGE, NULL);
}

static struct region search(struct locator *locator, u64 address)
{
	const struct tasks *tasks = &locator->rec->tasks;
	const struct space *dumps = locator->piece->space;

	if (dumps)
		return search_timeless(locator, dumps, address,
				       dumps->nr ? "code ran that is in no memory dump" :
				       "[core_trace_sources] names no core with a dump for it");
	if (is_kernel_address(address))
		return search_timeless(locator, &tasks->kernel, address,
				       tasks->kernel_image->problem ?:
				       "[kernel]: code ran that is not in kcore");
	if (locator->visit->space)
		return search_process(locator, address);
	return nothing_at(address, locator->visit->tid < 0 ? GAP_UNKNOWN_THREAD : GAP_IMAGE, NULL);
}

/* What is at @address, with its image loaded. The answer lasts until the next call. */
struct region *locator_find(struct locator *locator, u64 address)
{
	struct region *slot = &locator->scratch, found;

	for (size_t i = 0; i < NR_RECENT; i++)
		if (address >= locator->recent[i].start && address < locator->recent[i].end)
			return &locator->recent[i];
	found = search(locator, address);
	if (found.start != found.end)
		slot = &locator->recent[locator->next_recent++ % NR_RECENT];
	*slot = found;
	return slot;
}
