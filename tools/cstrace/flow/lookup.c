// SPDX-License-Identifier: GPL-2.0-only
/*
 * A mapping that another replaced while a thread's trace was being made is
 * "contested", and the other is its "rival". The trace shows the change if the
 * thread itself loaded a library: by the loader's system calls, and by the call of
 * the library's DT_INIT. Where the trace cannot show it, neither is decoded.
 *
 * What a piece finds out about a mapping is noted there with the piece's number, so
 * that the answers do not depend on which worker is quicker.
 */
#include "flow/locate.h"
#include "flow/syscalls.h"

#define PASSING_SCOPE	BIT(63)
#define MOVED		"the program moved memory over its code with mremap"

static void note(const struct locator *locator, const u64 *shared)
{
	u64 *since = (u64 *)shared, mark = locator->piece->number + FIRST_PIECE_MARK;
	u64 old = __atomic_load_n(since, __ATOMIC_RELAXED);

	while (!locator->is_scout && (!old || mark < old) &&
	       !__atomic_compare_exchange_n(since, &old, mark, false, __ATOMIC_RELAXED,
					    __ATOMIC_RELAXED))
		;
}

static bool is_noted(const struct locator *locator, const u64 *since)
{
	u64 mark = __atomic_load_n(since, __ATOMIC_RELAXED);

	return mark && mark <= locator->piece->number + FIRST_PIECE_MARK;
}

/* Whether some of the trace is missing in which @mapping may have begun to run. */
static bool is_unwatched(const struct locator *locator, const struct mapping *mapping)
{
	return mapping->moment <= locator->piece->lost_at ||
	       is_noted(locator, &mapping->unwatched_in);
}

/* The thread may have run anything that was mapped, and the trace does not show it. */
void locator_note_blindness(struct locator *locator)
{
	struct visit *visit = locator->visit;
	const struct space *space = visit->space;

	for (size_t i = 0; space && space != visit->unwatched && i < space->nr; i++)
		if (space->mappings[i].moment <= visit->until)
			note(locator, &space->mappings[i].unwatched_in);
	visit->unwatched = space;
}

/* Whether the process has mapped code by hand that has not run where it was mapped. */
static bool has_idle_code(const struct locator *locator)
{
	const struct visit *visit = locator->visit;
	bool may_be_new = visit->mapped_by_hand || visit->protected_by_hand || !visit->left_at;

	for (size_t i = 0; visit->space->has_loose_code && i < visit->space->nr; i++) {
		const struct mapping *mapping = &visit->space->mappings[i];

		if (mapping->is_loose && !is_noted(locator, &mapping->ran_in) &&
		    !is_unwatched(locator, mapping) &&
		    mapping->moment <= (may_be_new ? visit->until : visit->from))
			return true;
	}
	return false;
}

static u64 scope_of(struct locator *locator)
{
	struct visit *visit = locator->visit;
	const struct space *space = visit->space;

	if (!space)
		return visit->tid < 0;
	/* An earlier piece may be about to see it moved. A JIT has such code all the time. */
	if (space != visit->vetted && !space->jit && has_idle_code(locator))
		locator->wait_for_turn(locator->context);
	visit->vetted = space;
	if (is_noted(locator, &space->moved_in) ||
	    moments_between(&space->contests, visit->from, visit->until))
		return PASSING_SCOPE | locator->nr_passing_scopes++;
	return (u64)space->number << 32 | moments_up_to(&space->contests, visit->from);
}

/* To be called whenever an address may have got another answer. */
void locator_rescope(struct locator *locator)
{
	u64 scope = scope_of(locator);

	if (scope != locator->scope)
		memset(locator->recent, 0, sizeof(locator->recent));
	locator->scope = scope;
}

static bool is_loader(const struct image *image)
{
	const char *name = image ? basename(image->path) : "";

	return !strncmp(name, "ld-", 3) || !strcmp(name, "linker64");
}

/* The thread's first mapping of a file after @moment, or with @before its last up to then. */
static const struct mapping *load_beside(const struct visit *visit, u64 moment, bool before)
{
	const struct mapping *best = NULL;

	for (size_t i = 0; i < visit->space->nr; i++) {
		const struct mapping *m = &visit->space->mappings[i];
		bool is_nearer = before ?
				 m->moment <= moment && (!best || m->moment > best->moment) :
				 m->moment > moment && (!best || m->moment < best->moment);

		if (is_nearer && m->tid == visit->tid && m->moment <= visit->until &&
		    m->image->path[0] == '/' && !image_is_anonymous(m->image))
			best = m;
	}
	return best;
}

/* Whether @mapping was made where this trace cannot show it. */
static bool is_foreign(const struct locator *locator, const struct mapping *mapping)
{
	return mapping->tid != locator->visit->tid ||
	       (!locator->rec->per_thread && mapping->cpu >= 0 &&
		mapping->cpu != locator->piece->source.cpu);
}

/*
 * The loader closes a file that it opened before this visit. Returns whether that is
 * the last file that was mapped by then. If not, a single mmap may be a library's last.
 */
static bool finish_cut_load(struct locator *locator)
{
	struct visit *visit = locator->visit;
	const struct mapping *last = load_beside(visit, visit->from, true);
	bool is_last;

	locator->wait_for_turn(locator->context);
	/* The other CPU's trace may reach past this, and have taken a later close for that one. */
	is_last = last && !is_noted(locator, &last->ran_in) &&
		  (is_foreign(locator, last) || !is_noted(locator, &last->loaded_in));
	if (is_last)
		visit->lost_count = visit->file_steps &&
				    (is_foreign(locator, last) || is_unwatched(locator, last));
	else
		visit->lost_count = visit->file_steps == 1;
	if (last)
		note(locator, &last->loaded_in);
	return is_last;
}

/* A library takes an mmap for its code and one for its data. The loader's cache takes one. */
static void count_load(struct locator *locator, int syscall)
{
	struct visit *visit = locator->visit;
	bool is_load = syscall == SYSCALL_CLOSE && visit->file_steps >= 2;
	const struct mapping *next;

	visit->file_steps += syscall == SYSCALL_MMAP || syscall == SYSCALL_MPROTECT;
	if ((syscall != SYSCALL_OPENAT && syscall != SYSCALL_CLOSE) || !visit->space)
		return;
	if (syscall == SYSCALL_CLOSE && !visit->saw_file && finish_cut_load(locator))
		is_load = false;
	visit->saw_file = true;
	visit->file_steps = 0;

	next = is_load ? load_beside(visit, max_u64(visit->loaded, visit->from), false) : NULL;
	if (next) {
		/* The thread has been away meanwhile, and this trace lacks the loads there. */
		visit->lost_count |= is_foreign(locator, next);
		visit->loaded = next->moment;
		if (!visit->lost_count)
			note(locator, &next->loaded_in);
	}
	/* The count may be one short. */
	next = visit->lost_count ? load_beside(visit, visit->until, true) : NULL;
	if (next)
		note(locator, &next->unwatched_in);
}

/* @caller, which may be NULL, has made a system call. */
void locator_note_syscall(struct locator *locator, int syscall, const struct image *caller)
{
	bool maps = syscall == SYSCALL_MMAP || syscall == ANY_SYSCALL;
	struct visit *visit = locator->visit;

	if (syscall == NO_SYSCALL)
		return;
	if (is_loader(caller))
		count_load(locator, syscall);
	if (syscall == SYSCALL_MREMAP)
		visit->remapper = caller;
	if (!maps && syscall != SYSCALL_MPROTECT && syscall != SYSCALL_PKEY_MPROTECT)
		return;
	visit->mmaps += maps;
	visit->mapped_by_hand |= maps && !is_loader(caller);
	visit->protected_by_hand |= !maps && !is_loader(caller);
	locator_rescope(locator);
}

/*
 * The function that made an mremap returns to @to, which may be NULL. perf has no
 * record of the call. If it was not realloc()'s, and there is code that has yet to
 * run, then that code may now lie anywhere.
 */
void locator_note_return(struct locator *locator, const struct block *to)
{
	struct visit *visit = locator->visit;
	const struct image *remapper = visit->remapper;

	visit->remapper = NULL;
	if (!visit->space || !visit->space->has_loose_code)
		return;
	if (to && to->image == remapper &&
	    (strstr(basename(remapper->path), ".so") || strstr(to->symbol->name, "realloc") ||
	     strstr(to->symbol->name, "mremap_chunk")))
		return;
	locator->wait_for_turn(locator->context);
	if (has_idle_code(locator))
		note(locator, &visit->space->moved_in);
	locator_rescope(locator);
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

/* The newest mapping at @address that the thread has been in, unless it is older than @first. */
static struct claim *find_claim(struct locator *locator, const struct mapping *first, u64 address)
{
	const struct visit *visit = locator->visit;
	struct claim *best = NULL;

	for (size_t i = 0; i < locator->known.nr_claims; i++) {
		struct claim *claim = &locator->known.claims[i];

		if (claim->space == visit->space && claim->tid == visit->tid &&
		    mapping_covers(&claim->mapping, address) &&
		    claim->mapping.moment >= (best ? best->mapping.moment : first->moment))
			best = claim;
	}
	return best;
}

/* Walk the mappings at @address that were made after @old, while the thread ran. */
static const struct mapping *next_rival(struct locator *locator, const struct mapping *old,
					u64 address, const struct mapping *m)
{
	while ((m = space_next_at(locator->visit->space, address, m))) {
		if (m->moment > old->moment && m->moment <= locator->visit->until) {
			image_load(&locator->rec->images, m->image);
			break;
		}
	}
	return m;
}

static bool starts_at(const struct mapping *mapping, u64 address)
{
	return address - mapping->bias == mapping->image->init;
}

static bool may_start_at(struct locator *locator, const struct mapping *mapping, u64 address)
{
	return !image_load(&locator->rec->images, mapping->image) ||
	       mapping->image->init == NO_OFFSET || starts_at(mapping, address);
}

/* The library that starts at @address, in place of @old, or NULL. */
static const struct mapping *successor(struct locator *locator, const struct mapping *old,
				       u64 address)
{
	const struct mapping *best = NULL, *m = NULL;

	while ((m = next_rival(locator, old, address, m)))
		if (starts_at(m, address) && (!best || m->moment < best->moment))
			best = m;
	return best;
}

/* Whether @rival may have come into force without the trace showing it. */
static bool may_have_come(const struct locator *locator, const struct mapping *rival)
{
	if (locator->known.blind || locator->visit->lost_count || is_foreign(locator, rival))
		return true;
	if (image_is_anonymous(rival->image))
		return locator->visit->mapped_by_hand ||
		       (locator->visit->protected_by_hand && locator->rec->tasks.rewritten);
	return rival->image->init == NO_OFFSET && locator->visit->mmaps;
}

/* A mapping that may be the one before it again spoils the count of all after it. */
static bool is_in_doubt(struct locator *locator, const struct mapping *mapping, u64 address)
{
	bool has_echo = false, has_other = false;
	const struct mapping *m = NULL;

	while ((m = next_rival(locator, mapping, address, m))) {
		if (!mappings_agree(m, mapping) && may_have_come(locator, m))
			return true;
		has_echo |= m->may_repeat;
		has_other |= !mappings_agree(m, mapping);
	}
	return has_echo && has_other && locator->visit->mmaps;
}

/*
 * The fragment's first step into @first is to a DT_INIT, after an mmap. It is that
 * of @next, unless @first was being loaded when the fragment began and has not run.
 * Returns NULL if earlier trace does not tell.
 */
static const struct mapping *first_or_next(struct locator *locator, const struct mapping *first,
					   const struct mapping *next, u64 address)
{
	if (!image_load(&locator->rec->images, first->image) || !starts_at(first, address))
		return next;
	locator->wait_for_turn(locator->context);
	if (is_noted(locator, &first->ran_in))
		return next;
	return is_unwatched(locator, first) || is_foreign(locator, first) ? NULL : first;
}

/* What is in force by now, of @claim's mapping or else @first and their rivals, or NULL. */
static const struct mapping *winner(struct locator *locator, const struct claim *claim,
				    const struct mapping *first, u64 address)
{
	const struct visit *visit = locator->visit;
	u64 since = claim ? max_u64(claim->mapping.moment, visit->from) : visit->from;
	const struct mapping *old = mapping_at(visit->space, address, since), *next;

	next = mapping_at(visit->space, address, max_u64(since, visit->loaded)) ?: first;
	if (visit->mmaps == (claim ? claim->mmaps : 0))
		return next;
	/* A mapping that was made during this fragment is new itself when first met. */
	if (next != old || (!claim && first->moment > visit->from))
		return may_start_at(locator, next, address) ? next :
		       successor(locator, next, address) ?: next;
	next = successor(locator, old, address);
	if (!next)
		return old;
	return claim ? next : first_or_next(locator, first, next, address);
}

/* Move *@mapping on to the rival that is in force. Returns whether that is certain. */
static bool settle_contest(struct locator *locator, const struct mapping **mapping, u64 address)
{
	struct claim *claim = find_claim(locator, *mapping, address);
	const struct mapping *found = winner(locator, claim, *mapping, address);
	struct knowledge *known = &locator->known;
	struct visit *visit = locator->visit;
	bool in_doubt = !found || (claim && claim->in_doubt);

	*mapping = found ?: *mapping;
	in_doubt |= is_in_doubt(locator, *mapping, address);
	if (!claim || claim->mapping.moment != (*mapping)->moment) {
		/* The claim of what it wholly replaces is of no more use. */
		if (!claim || claim->mapping.start < (*mapping)->start ||
		    claim->mapping.end > (*mapping)->end) {
			known->claims = grow(known->claims, known->nr_claims, sizeof(*claim));
			claim = &known->claims[known->nr_claims++];
		}
		locator_rescope(locator);
	}
	*claim = (struct claim){ visit->tid, visit->space, **mapping, visit->mmaps, in_doubt };
	if (in_doubt)
		locator_note_blindness(locator);
	else
		visit->loaded = max_u64(visit->loaded, (*mapping)->moment);
	return !in_doubt;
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

	if (mapping && is_noted(locator, &space->moved_in)) {
		region = region_of(locator, space, mapping, address);
		region.gap = (struct gap){ GAP_AMBIGUOUS, MOVED };
		return region;
	}
	if (mapping && mapping->contested && !settle_contest(locator, &mapping, address)) {
		region = region_of(locator, space, mapping, address);
		region.gap = (struct gap){ GAP_AMBIGUOUS, NULL };
		return region;
	}
	if (mapping)
		note(locator, &mapping->ran_in);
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
