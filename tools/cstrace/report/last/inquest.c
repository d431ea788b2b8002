// SPDX-License-Identifier: GPL-2.0-only
/*
 * Which thread ended a process, unless the recorder saw that. Trace shows no signals,
 * and a fault that kills looks like any page fault. But a thread that ends the process
 * does not run again, and its stack and its last exception tell how it did.
 */
#include "report/last/ending.h"

#define SYSCALL_EXIT		93
#define SYSCALL_EXIT_GROUP	94
#define OVERFLOW_DEPTH		1000

static u32 signs_in(const struct scene *scene)
{
	u32 signs = 0;

	for (size_t i = 0; i < scene->nr_calls; i++)
		signs |= scene->calls[i].signs;
	return signs;
}

static bool ends_in_syscall(const struct ending *ending, int number)
{
	const struct scene *scene = final_scene(ending);

	return scene->type == EVENT_EXCEPTION && scene->exception == TAKEN_CALL &&
	       (number < 0 || ending->syscall == number);
}

/* A deep stack, and a load or store by SP. */
static bool is_overflow(const struct scene *scene)
{
	const struct spot *spot = &scene->spot;

	return scene->exception == TAKEN_DATA_FAULT && scene->depth >= OVERFLOW_DEPTH &&
	       spot->image && (load32(spot->image->bytes + spot->offset) >> 5 & 31) == 31;
}

/* For a thread that has ended its process on purpose, what made it. */
static bool find_crash(struct blame *blame, bool exits)
{
	const struct ending *ending = blame->ending;
	u32 signs = signs_in(blame->scene);

	if (signs & (SIGN_GO_PANIC | SIGN_GO_FATAL))
		blame->how = signs & SIGN_GO_PANIC ? "a Go panic" : "a fatal error of Go's runtime";
	else if (ending->in_handler)
		blame->how = NULL;
	else if ((signs & SIGN_RUST_PANIC) || (exits && ending->panic_uncaught))
		blame->how = "a Rust panic";
	else if ((signs & SIGN_ABORT) && (signs & (SIGN_THROW | SIGN_UNWOUND)))
		blame->how = "an uncaught exception (SIGABRT)";
	else if (signs & SIGN_ABORT)
		blame->how = "an abort (SIGABRT)";
	else
		return false;
	if (ending->in_handler)
		blame->scene = &ending->fault;
	else if (exits && ending->panic_uncaught)
		blame->scene = &ending->panic;
	else if ((signs & SIGN_UNWOUND) && ending->thrown.nr_runs)
		blame->scene = &ending->thrown;
	return true;
}

static struct blame blame_for(const struct endings *endings, const struct ending *ending)
{
	const struct scene *scene = final_scene(ending);
	struct blame blame = { .ending = ending, .scene = scene };
	bool exits = ends_in_syscall(ending, SYSCALL_EXIT_GROUP);
	bool signals = ends_in_syscall(ending, -1) && ending->signals;
	bool faults = is_fault(scene), ordinary = is_ordinary_fault(endings, scene);
	bool fatal = faults && !ordinary && scene->exception != TAKEN_DATA_FAULT;

	if (endings->signal && endings->signal->tid == ending->tid) {
		if (faults && is_overflow(scene))
			blame.how = "a stack overflow";
		else if (!faults)
			find_crash(&blame, false);
		blame.suspicion = SUSPICION_SIGNAL;
	} else if ((exits || signals || fatal) && find_crash(&blame, exits)) {
		blame.suspicion = SUSPICION_CRASH;
	} else if (exits) {
		blame.suspicion = SUSPICION_EXIT;
		blame.how = "a plain exit";
	} else if (signals) {
		blame.suspicion = SUSPICION_FATAL;
		blame.how = "a signal that it sent";
	} else if (faults && is_overflow(scene)) {
		blame.suspicion = SUSPICION_FATAL;
		blame.how = "a stack overflow";
	} else if (fatal) {
		blame.suspicion = SUSPICION_FATAL;
	} else if (faults) {
		blame.suspicion = ordinary ? SUSPICION_PAGE_FAULT : SUSPICION_FAULT;
	} else if (ending->in_handler) {
		blame.suspicion = SUSPICION_FAULT;
		blame.scene = &ending->fault;
	}
	return blame;
}

static int by_suspicion(const void *left, const void *right)
{
	const struct blame *a = left, *b = right;

	if (a->suspicion != b->suspicion)
		return compare(b->suspicion, a->suspicion);
	if (a->suspicion && a->scene->time != b->scene->time)
		return a->scene->time < b->scene->time ? -1 : 1;
	return compare(a->ending->tid, b->ending->tid);
}

/* A process also ends with the last of its threads. */
static void find_last_to_leave(struct inquest *inquest)
{
	struct blame *last = inquest->blames;

	for (size_t i = 0; i < inquest->nr; i++) {
		if (!ends_in_syscall(inquest->blames[i].ending, SYSCALL_EXIT))
			return;
		if (inquest->blames[i].scene->time > last->scene->time)
			last = &inquest->blames[i];
	}
	for (size_t i = 0; i < inquest->nr; i++) {
		if (inquest->blames[i].ending->tid == last->ending->pid) {
			last->suspicion = SUSPICION_EXIT;
			last->how = "a plain exit";
		}
	}
}

static const char *doubt_of(const struct inquest *inquest, bool whole_end)
{
	const struct blame *first = inquest->blames;
	bool cut = !whole_end;

	if (first->suspicion >= SUSPICION_EXIT)
		return NULL;
	if (inquest->nr > 1 && first->suspicion > SUSPICION_PAGE_FAULT &&
	    first[1].suspicion == first->suspicion)
		return "several threads may have";
	if (first->suspicion == SUSPICION_FATAL && !first->how)
		return NULL;
	if (!first->ending->exited)
		return "it still ran when the recording ended";
	if (first->suspicion == SUSPICION_FATAL)
		return NULL;
	for (size_t i = 0; i < inquest->nr; i++)
		cut |= final_scene(first[i].ending)->type != EVENT_EXCEPTION;
	if (cut)
		return "some of its last trace is missing";
	if (first->suspicion == SUSPICION_PAGE_FAULT)
		return "a signal from outside, or a fault where earlier ones did no harm";
	return first->suspicion ? NULL : "no thread did, so a signal from outside may have";
}

/*
 * For the process whose threads begin at @first in the list. @whole_end is whether the
 * trace is known to reach to the end of each. The caller frees the blames.
 */
struct inquest inquest_hold(const struct endings *endings, size_t first, bool whole_end)
{
	s32 pid = endings->list[first]->pid;
	struct inquest inquest = {};

	do {
		inquest.blames = grow(inquest.blames, inquest.nr, sizeof(*inquest.blames));
		inquest.blames[inquest.nr++] = blame_for(endings, endings->list[first++]);
	} while (first < endings->nr && endings->list[first]->pid == pid);
	find_last_to_leave(&inquest);
	sort(inquest.blames, inquest.nr, sizeof(*inquest.blames), by_suspicion);
	inquest.doubt = doubt_of(&inquest, whole_end);
	return inquest;
}
