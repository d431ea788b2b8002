// SPDX-License-Identifier: GPL-2.0-only
/* Keeping each thread's last moments while the trace is played. */
#include <fnmatch.h>
#include <stdlib.h>

#include "report/last/ending.h"

#define PLACE_CALLERS	2

/* arm64's numbers, whatever the host's are. */
#define SYSCALL_KILL		129
#define SYSCALL_TKILL		130
#define SYSCALL_TGKILL		131
#define SYSCALL_SIGPROCMASK	135
#define SYSCALL_SIGQUEUE	138
#define SYSCALL_SIGRETURN	139
#define SYSCALL_TGSIGQUEUE	240

static const struct {
	const char *pattern;
	u32 sign;
} known_names[] = {
	{ "abort", SIGN_ABORT },
	{ "__GI_abort", SIGN_ABORT },
	{ "__cxa_throw", SIGN_THROW },
	{ "__cxa_rethrow", SIGN_THROW },
	{ "std::rethrow_exception", SIGN_THROW },
	{ "__*_call_terminate", SIGN_UNWOUND },
	{ "panic", SIGN_KERNEL_STOP },
	{ "cpu_pm_enter", SIGN_KERNEL_STOP },
	{ "runtime.fatalpanic", SIGN_GO_PANIC },
	{ "runtime.fatalthrow", SIGN_GO_FATAL },
	{ "*rust_begin_unwind", SIGN_RUST_PANIC },
	{ "std::panicking::*panic_with_hook", SIGN_RUST_PANIC },
	{ "*__rust_panic_cleanup", SIGN_RUST_CATCH },
	{ "*::__rust_begin_short_backtrace*", SIGN_RUST_MAIN },
};

static bool starts_with(const char *text, const char *start)
{
	return !strncmp(text, start, strlen(start));
}

static bool is_runtime(const char *name)
{
	static const char * const runtimes[] = {
		"runtime.", "internal/", "std::", "core::", "alloc::", "<std::", "<core::",
		"<alloc::", "__rust", "rust_", "panic_unwind::", "panic_abort::", "[plt]",
	};

	for (size_t i = 0; i < ARRAY_SIZE(runtimes); i++)
		if (starts_with(name, runtimes[i]))
			return true;
	return false;
}

static bool is_system_source(const char *file)
{
	return file && (!fnmatch("/usr/*include/*", file, 0) || !fnmatch("*/rustc[-/]*", file, 0));
}

static bool is_own(const struct function *function)
{
	const struct image *image = function->image;
	const struct origin *origin;
	GElf_Shdr header;

	if (!image || *function->object == '[' || strstr(function->name, "@plt"))
		return false;
	if ((starts_with(function->object, "/lib") || starts_with(function->object, "/usr/lib")) &&
	    strstr(basename(function->object), ".so"))
		return false;
	if (is_runtime(function->bare))
		return false;
	/* A static program holds its libraries, but these come without lines. */
	if (!image->elf || section_named(image->elf, ".interp", &header))
		return true;
	origin = origin_of(image, function->symbol->start);
	return origin->frames[origin->nr - 1].file;
}

static u32 signs_of(struct endings *endings, const struct function *function)
{
	u32 *signs = table_find(&endings->signs, function->number, 0);

	if (signs)
		return *signs;
	signs = table_obtain(&endings->signs, function->number, 0, sizeof(*signs));
	*signs = is_own(function) ? SIGN_OWN : 0;
	for (size_t i = 0; i < ARRAY_SIZE(known_names); i++)
		if (!fnmatch(known_names[i].pattern, function->bare, 0))
			*signs |= known_names[i].sign;
	return *signs;
}

/* Of the inlined calls at @spot, the innermost that is the user's own, or NULL. */
const struct source_frame *own_frame(struct endings *endings, const struct spot *spot)
{
	const struct origin *origin = origin_of(spot->image, spot->offset);
	bool in_own = signs_of(endings, function_of(spot->image, spot->symbol)) & SIGN_OWN;

	for (size_t i = 0; i < origin->nr; i++) {
		const struct source_frame *frame = &origin->frames[i];

		if (in_own && !is_system_source(frame->file) && !is_runtime(frame->function ?: ""))
			return frame;
	}
	return NULL;
}

bool is_fault(const struct scene *scene)
{
	return scene->type == EVENT_EXCEPTION && scene->exception != TAKEN_CALL &&
	       scene->exception < TAKEN_IRQ;
}

/* Code is paged in like data, but only once. */
bool is_ordinary_fault(const struct endings *endings, const struct scene *scene)
{
	return is_fault(scene) && ((scene->exception == TAKEN_INSN_FAULT && scene->spot.image) ||
				   table_find(&endings->ordinary, scene->place, scene->exception));
}

static struct ending *ending_of(const struct track *track)
{
	struct ending **ending = (struct ending **)track->thread_state;

	if (!*ending) {
		struct endings *endings = track->shared;

		*ending = zalloc(sizeof(**ending));
		(*ending)->syscall = -1;
		endings->list = (struct ending **)grow((void *)endings->list, endings->nr,
						       sizeof(void *));
		endings->list[endings->nr++] = *ending;
	}
	return *ending;
}

static void add_run(struct scene *scene, size_t most, const struct spot *start, u64 count)
{
	struct ring *ring = &scene->rings[scene->in_own];
	bool goes_on = start->address == scene->next_address;
	struct run *run;

	scene->next_address = start->address + count * INSN_SIZE;
	if (goes_on && ring->nr) {
		run = &ring->runs[ring->newest];
		if (run->number == scene->nr_runs && run->start.symbol == start->symbol) {
			run->count += count;
			return;
		}
	}
	if (ring->nr < most)
		ring->runs = grow(ring->runs, ring->nr++, sizeof(*ring->runs));
	ring->newest = ring->newest + 1 < ring->nr ? ring->newest + 1 : 0;
	run = &ring->runs[ring->newest];
	run->start = *start;
	run->count = count;
	run->number = ++scene->nr_runs;
}

static void set_scene(struct scene *scene, const struct track *track, enum event_type type)
{
	scene->type = type;
	scene->time = track->time;
	scene->cpu = track->cpu;
	scene->depth = track->depth;
	scene->nr_calls = 0;
}

static void on_run(struct track *track, u64 count)
{
	struct ending *ending = ending_of(track);
	struct scene *scene = &ending->last[is_kernel_address(track->here.address)];
	struct endings *endings = track->shared;

	/* The kernel has made the page present, or has emulated the instruction. */
	if (scene->type == EVENT_EXCEPTION && is_fault(scene) &&
	    track->here.address - scene->spot.address <= INSN_SIZE)
		table_obtain(&endings->ordinary, scene->place, scene->exception, 1);
	set_scene(scene, track, EVENT_END);
	ending->track = track;
	ending->interrupted = false;
	scene->in_own = track_top(track)->node & SIGN_OWN;
	add_run(scene, endings->nr_steps, &track->here, count);
}

static void note_syscall(struct ending *ending, const struct spot *spot)
{
	int number = spot->image ? code_syscall_before(spot->image, spot->offset + INSN_SIZE) : -1;

	ending->syscall = number;
	if (number != SYSCALL_SIGPROCMASK && number != SYSCALL_SIGRETURN)
		ending->signals = (number >= SYSCALL_KILL && number <= SYSCALL_TGKILL) ||
				  number == SYSCALL_SIGQUEUE || number == SYSCALL_TGSIGQUEUE;
}

static void on_event(struct track *track, const struct event *event)
{
	struct ending *ending = ending_of(track);
	struct scene *scene = &ending->last[is_kernel_address(track->here.address)];

	if (track->depth <= track->hidden ||
	    (event->type != EVENT_EXCEPTION && event->type != EVENT_GAP))
		return;
	/* Entering the handler is part of the exception, even if its code is not at hand. */
	if (ending->interrupted && event->type == EVENT_GAP &&
	    event->gap.cause >= GAP_FIRST_LASTING)
		return;
	set_scene(scene, track, event->type);
	ending->track = track;
	ending->interrupted = event->type == EVENT_EXCEPTION;
	scene->gap = event->gap;
	scene->exception = event->exception;
	scene->spot = event->type == EVENT_GAP ? track->here : event->from;
	if (event->type == EVENT_GAP)
		return;
	/* It returns to the instruction after a system call. */
	if (event->exception == TAKEN_CALL)
		scene->spot = spot_after(track->here, -1);
	if (event->exception == TAKEN_CALL && scene == ending->last)
		note_syscall(ending, &scene->spot);
	scene->place = scene->spot.address ^ (u64)track->pid << 40;
	for (size_t i = 1; i <= PLACE_CALLERS && i <= track->depth; i++)
		scene->place = scene->place * 0x9e3779b97f4a7c15ULL +
			       track->stack[track->depth - i].return_address;
}

static void add_call(struct scene *scene, const struct frame *frame)
{
	if (scene->nr_calls == scene->room)
		scene->calls = grow(scene->calls, scene->room++, sizeof(*scene->calls));
	scene->calls[scene->nr_calls++] = (struct call){
		frame->site, frame->node, frame->exception, frame->is_handler,
	};
}

static struct ring copy_ring(const struct ring *ring)
{
	struct ring copy = { zalloc(ring->nr * sizeof(*ring->runs)), ring->nr, ring->newest };

	for (size_t i = 0; i < ring->nr; i++)
		copy.runs[i] = ring->runs[i];
	return copy;
}

static void free_scene(struct scene *scene)
{
	free(scene->rings[0].runs);
	free(scene->rings[1].runs);
	free(scene->calls);
}

/* Keep @now as it was before the frame on top of @track came. */
static void keep_scene(struct scene *kept, const struct scene *now, const struct track *track)
{
	free_scene(kept);
	*kept = *now;
	kept->rings[0] = copy_ring(&now->rings[0]);
	kept->rings[1] = copy_ring(&now->rings[1]);
	kept->calls = NULL;
	kept->nr_calls = 0;
	kept->room = 0;
	kept->depth = track->depth - 1;
	for (size_t i = kept->depth; i > track->hidden; i--)
		add_call(kept, &track->stack[i - 1]);
}

static void enter_handler(struct track *track, const struct frame *frame)
{
	struct ending *ending = ending_of(track);
	const struct scene *now = ending->last;

	if (frame->in_kernel)
		return;
	/* A signal that has nothing to do with a page fault may well be delivered after one. */
	if (is_fault(now) && !is_ordinary_fault(track->shared, now) && frame->called) {
		keep_scene(&ending->fault, now, track);
		ending->in_handler = true;
	} else if (ending->fault.spot.address == frame->site.address &&
		   ending->fault.exception == frame->exception && !is_fault(now)) {
		ending->in_handler = true;
	}
}

static bool has_sign(const struct track *track, u32 sign)
{
	for (size_t i = track->hidden; i < track->depth; i++)
		if (track->stack[i].node & sign)
			return true;
	return false;
}

static void enter_kernel_frame(struct track *track, const struct frame *frame)
{
	struct ending *ending = ending_of(track);
	struct scene *scene;

	/* The handler of an exception in user space is at the bottom. */
	if (!frame->is_handler && !(frame->node & SIGN_KERNEL_STOP) && frame != track->stack)
		return;
	scene = APPEND(ending->outer, ending->nr_outer);
	*scene = (struct scene){};
	keep_scene(scene, &ending->last[1], track);
}

static void on_enter(struct track *track, struct frame *frame)
{
	struct ending *ending;

	frame->node = signs_of(track->shared, frame->function);
	if (((struct endings *)track->shared)->of_kernel)
		enter_kernel_frame(track, frame);
	if (frame->is_handler)
		enter_handler(track, frame);
	/* The handler of std::terminate() throws again, to learn the type. */
	if ((frame->node & SIGN_THROW) && !has_sign(track, SIGN_UNWOUND))
		keep_scene(&ending_of(track)->thrown, ending_of(track)->last, track);
	if (!(frame->node & (SIGN_RUST_PANIC | SIGN_RUST_CATCH)))
		return;
	ending = ending_of(track);
	if (frame->node & SIGN_RUST_PANIC)
		keep_scene(&ending->panic, ending->last, track);
	ending->panic_uncaught = ending->panic.nr_runs;
	if ((frame->node & SIGN_RUST_CATCH) && has_sign(track, SIGN_RUST_MAIN))
		ending->panic_uncaught = false;
}

/* The stack goes on changing after a scene: keep the frames that it loses. */
static void on_leave(struct track *track, struct frame *frame)
{
	struct ending *ending = ending_of(track);

	if (frame->is_handler && frame->returned &&
	    frame->site.address == ending->fault.spot.address)
		ending->in_handler = false;
	while (ending->nr_outer && !ending->name &&
	       track->stack + ending->outer[ending->nr_outer - 1].depth >= frame)
		free_scene(&ending->outer[--ending->nr_outer]);
	for (size_t i = 0; i < ARRAY_SIZE(ending->last) && track == ending->track; i++) {
		struct scene *scene = &ending->last[i];

		if (frame + 1 + scene->nr_calls == track->stack + scene->depth)
			add_call(scene, frame);
	}
}

static void on_end(struct track *track)
{
	struct ending *ending = ending_of(track);

	ending->pid = track->pid;
	ending->tid = track->tid;
	ending->name = format("%s", track->name);
	ending->origin = track->origin;
	ending->exited = track->exited;
}

static void free_ending(struct ending *ending)
{
	free_scene(&ending->last[0]);
	free_scene(&ending->last[1]);
	free_scene(&ending->fault);
	free_scene(&ending->panic);
	free_scene(&ending->thrown);
	while (ending->nr_outer)
		free_scene(&ending->outer[--ending->nr_outer]);
	free(ending->outer);
	free(ending->name);
	free(ending);
}

static void place_last_run(struct scene *scene)
{
	if (scene->type == EVENT_END && scene->nr_runs) {
		const struct ring *ring = &scene->rings[scene->in_own];
		const struct run *run = &ring->runs[ring->newest];

		scene->spot = spot_after(run->start, (s64)run->count - 1);
	}
}

static int by_ids(const void *left, const void *right)
{
	const struct ending *a = *(struct ending * const *)left;
	const struct ending *b = *(struct ending * const *)right;

	return compare(a->pid, b->pid) ?: compare(a->tid, b->tid);
}

void endings_collect(struct endings *endings, struct decoder *decoder)
{
	static const struct player player = {
		.detail = DETAIL_BRANCHES,
		.thread_state_size = sizeof(struct ending *),
		.enter = on_enter,
		.leave = on_leave,
		.run = on_run,
		.event = on_event,
		.end = on_end,
	};
	size_t kept = 0;

	decoder_play(decoder, &player, endings);
	endings->signal = decoder_signal(decoder);
	for (size_t i = 0; i < endings->nr; i++) {
		struct ending *ending = endings->list[i];

		place_last_run(&ending->last[0]);
		place_last_run(&ending->last[1]);
		place_last_run(&ending->panic);
		place_last_run(&ending->thrown);
		if (ending->nr_outer)
			place_last_run(&ending->outer[ending->nr_outer - 1]);
		if (ending->name && final_scene(ending)->nr_runs)
			endings->list[kept++] = ending;
		else
			free_ending(ending);
	}
	endings->nr = kept;
	sort((void *)endings->list, kept, sizeof(void *), by_ids);
}

void endings_free(struct endings *endings)
{
	for (size_t i = 0; i < endings->nr; i++)
		free_ending(endings->list[i]);
	free((void *)endings->list);
	table_free(&endings->signs);
	table_free(&endings->ordinary);
}
