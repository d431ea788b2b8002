// SPDX-License-Identifier: GPL-2.0-only
/* cstrace last: how each thread ended. */
#include <stdlib.h>

#include "program/lines.h"
#include "report/command.h"

#define DEFAULT_COUNT	10
#define MAX_FRAMES	256

/* Instructions in a row. */
struct run {
	struct spot start;
	u64 count;
};

/* What a thread last did, either in user space or in the kernel. */
struct history {
	struct run *runs;	/* a ring; each is at least one step */
	size_t nr_runs, newest;
	struct event last;	/* EVENT_END if code ran after it */
	struct spot here;
	size_t depth;		/* of the stack then */
	struct frame *frames;	/* those of it that have been left since, innermost first */
	size_t nr_frames;
	u64 time;
	s32 cpu;
};

struct ending {
	bool interrupted, ended;
	struct history of[2];	/* by whether it is the kernel's */
};

struct last {
	FILE *out, *later;	/* for the threads that end in a fault, and for the others */
	size_t nr_steps, nr_faulted;
};

/* A run of instructions on one line, by the last of them. */
struct source_step {
	struct spot place;
	const struct origin *origin;
};

static const char *exception_name(u8 exception)
{
	static const char * const names[] = {
		[TAKEN_CALL] = "a system call",
		[TAKEN_TRAP] = "a trap, as for an undefined instruction",
		[TAKEN_SERROR] = "a system error",
		[TAKEN_BREAKPOINT] = "a breakpoint",
		[TAKEN_WATCHPOINT] = "a watchpoint",
		[TAKEN_ALIGNMENT] = "an alignment fault",
		[TAKEN_INSN_FAULT] = "an instruction fault",
		[TAKEN_DATA_FAULT] = "a data fault",
		[TAKEN_IRQ] = "an interrupt",
		[TAKEN_FIQ] = "a fast interrupt",
	};

	return exception < ARRAY_SIZE(names) && names[exception] ? names[exception] :
								   "an exception";
}

static void keep(struct track *track, const struct event *event, u64 count)
{
	struct ending *ending = track->thread_state;
	struct history *history = &ending->of[is_kernel_address(track->here.address)];

	ending->interrupted = event->type == EVENT_EXCEPTION;
	history->last = *event;
	history->here = spot_after(track->here, (s64)count);
	history->time = track->origin + (u64)track->time;
	history->cpu = track->cpu;
	history->depth = track->depth;
	history->nr_frames = 0;
}

static void on_event(struct track *track, const struct event *event)
{
	struct ending *ending = track->thread_state;

	/* Entering the handler is part of the exception, even if its code is not at hand. */
	if (track->depth > track->hidden && event->type != EVENT_RESUME &&
	    !(ending->interrupted && event->type == EVENT_GAP &&
	      event->gap.cause >= GAP_FIRST_LASTING))
		keep(track, event, 0);
}

static void on_run(struct track *track, u64 count)
{
	struct ending *ending = track->thread_state;
	struct history *history = &ending->of[is_kernel_address(track->here.address)];
	const struct last *last = track->shared;
	struct run *previous = history->runs ? &history->runs[history->newest] : NULL;

	keep(track, &(struct event){ .type = EVENT_END }, count);
	if (previous && previous->start.symbol == track->here.symbol &&
	    spot_after(previous->start, (s64)previous->count).address == track->here.address) {
		previous->count += count;
		return;
	}
	if (!history->runs || history->nr_runs < last->nr_steps)
		history->runs = grow(history->runs, history->nr_runs++, sizeof(*history->runs));
	history->newest = history->newest + 1 < history->nr_runs ? history->newest + 1 : 0;
	history->runs[history->newest] = (struct run){ track->here, count };
}

/* The stack goes on changing after a history's last mark: keep the frames that it loses. */
static void on_leave(struct track *track, struct frame *frame)
{
	struct ending *ending = track->thread_state;

	for (size_t i = 0; i < ARRAY_SIZE(ending->of); i++) {
		struct history *history = &ending->of[i];

		if (history->nr_frames < MAX_FRAMES &&
		    frame + 1 + history->nr_frames == track->stack + history->depth) {
			history->frames = grow(history->frames, history->nr_frames, sizeof(*frame));
			history->frames[history->nr_frames++] = *frame;
		}
	}
}

static void print_source(FILE *out, const struct source_frame *frame)
{
	if (frame->file)
		fprintf(out, " at %s:%u", frame->file, frame->line);
}

/* One line for the instruction, and one more for each function that it was inlined into. */
static void print_place(FILE *out, const char *lead, const struct spot *place)
{
	const struct function *function = function_of(place->image, place->symbol);
	const struct origin *origin = origin_of(place->image, place->offset);
	int indent = fprintf(out, "  %-4s %#14llx ", lead, place->address);

	if (!place->image) {
		fputs("where no code is known\n", out);
		return;
	}
	for (size_t i = 0; i + 1 < origin->nr; i++) {
		fputs(origin->frames[i].function, out);
		print_source(out, &origin->frames[i]);
		fprintf(out, "\n%*sinlined in ", indent, "");
	}
	if (place->symbol && !place->symbol->stands_in)
		fprintf(out, "%s+%#llx", function->name, place->offset - place->symbol->start);
	else
		fprintf(out, "%s+%#llx", basename(function->object),
			link_address(place->image, place->offset));
	print_source(out, &origin->frames[origin->nr - 1]);
	if (!origin->frames[origin->nr - 1].file && place->symbol && !place->symbol->stands_in)
		fprintf(out, " in %s", function->object);
	fputc('\n', out);
}

/* The instruction that an exception is about: it returns to the one after a system call. */
static struct spot culprit(const struct spot *returns_to, u8 exception)
{
	struct spot place = spot_after(*returns_to, exception == TAKEN_CALL ? -1 : 0);

	if (place.image)
		place.symbol = symbol_or_stand_in(place.image, place.offset);
	return place;
}

static struct spot print_verdict(FILE *out, const struct history *history)
{
	const struct event *mark = &history->last;
	struct spot place = spot_after(history->here, -1);

	if (mark->type == EVENT_GAP) {
		fprintf(out, "its trace ends in a gap: %s: %s\n", gap_name(&mark->gap),
			gap_detail(&mark->gap));
		return history->here;
	}
	if (mark->type != EVENT_EXCEPTION) {
		fputs("its trace ends with no exception\n", out);
		return place;
	}
	place = culprit(&mark->from, mark->exception);
	fprintf(out, "%s at %#llx", exception_name(mark->exception), place.address);
	if (place.image && place.offset + INSN_SIZE <= place.image->size)
		fprintf(out, ", instruction %08x", load32(place.image->bytes + place.offset));
	fputc('\n', out);
	return place;
}

static void print_stack(FILE *out, const struct history *history, const struct spot *innermost)
{
	size_t number = 0;
	char lead[24];

	fputs(" call stack:\n", out);
	print_place(out, "#0", innermost);
	for (size_t i = 0; i < history->nr_frames; i++) {
		const struct frame *frame = &history->frames[i];
		struct spot site = frame->site;

		if (!site.address)
			continue;
		if (frame->is_handler) {
			fprintf(out, "       which handles %s in\n",
				exception_name(frame->exception));
			site = culprit(&site, frame->exception);
		}
		snprintf(lead, sizeof(lead), "#%zu", ++number);
		print_place(out, lead, &site);
	}
	if (history->depth > history->nr_frames + 1)
		fprintf(out, "       and %zu more\n", history->depth - history->nr_frames - 1);
}

static bool same_line(const struct source_step *a, const struct source_step *b)
{
	if (a->place.symbol != b->place.symbol || a->origin->nr != b->origin->nr)
		return false;
	for (size_t i = 0; i < a->origin->nr; i++)
		if (a->origin->frames[i].line != b->origin->frames[i].line)
			return false;
	return true;
}

/* Cut the newest runs where the line changes. Returns how many @steps, the newest first. */
static size_t find_steps(const struct last *last, const struct history *history,
			 struct source_step *steps)
{
	size_t nr = 0;

	for (size_t left = history->nr_runs; left; left--) {
		const struct run *run = &history->runs[(history->newest + left) % history->nr_runs];

		for (u64 i = run->count; i; i--) {
			struct source_step step = { .place = spot_after(run->start, (s64)i - 1) };

			step.origin = origin_of(step.place.image, step.place.offset);
			if (i < run->count && same_line(&step, &steps[nr - 1]))
				continue;
			if (nr == last->nr_steps)
				return nr;
			steps[nr++] = step;
		}
	}
	return nr;
}

static bool ends_in_fault(const struct history *history)
{
	return history->last.type == EVENT_EXCEPTION && history->last.exception != TAKEN_CALL &&
	       history->last.exception < TAKEN_IRQ;
}

static void print_history(struct last *last, const struct track *track,
			  const struct history *history)
{
	struct source_step *steps = zalloc(last->nr_steps * sizeof(*steps));
	char *name = format("%s", track->name), time[CLOCK_TEXT_MAX];
	FILE *out = ends_in_fault(history) ? last->out : last->later;
	struct spot innermost;

	make_printable(name);
	if (out == last->later || last->nr_faulted++)
		fputc('\n', out);
	fprintf(out, "thread %d (%s)", track->tid, name);
	if (history->cpu >= 0)
		fprintf(out, " on CPU %d", history->cpu);
	if (track->clock->unit != UNIT_INSTRUCTIONS)
		fprintf(out, " at %s", clock_time_text(track->clock, history->time, time));
	fputs(": ", out);
	innermost = print_verdict(out, history);
	print_stack(out, history, &innermost);
	fputs(" last steps, the oldest first:\n", out);
	for (size_t i = find_steps(last, history, steps); i; i--)
		print_place(out, "", &steps[i - 1].place);
	free(steps);
	free(name);
}

static void on_end(struct track *track)
{
	((struct ending *)track->thread_state)->ended = true;
}

/* A program ends where it last left user space, whatever the kernel did about it. */
static void on_close(struct track *track)
{
	struct ending *ending = track->thread_state;
	struct history *history = &ending->of[!ending->of[0].nr_runs];

	if (!ending->ended)
		return;
	if (history->nr_runs)
		print_history(track->shared, track, history);
	for (size_t i = 0; i < ARRAY_SIZE(ending->of); i++) {
		free(ending->of[i].runs);
		free(ending->of[i].frames);
	}
	*ending = (struct ending){};
}

static int run_last(struct decoder *decoder, const struct options *options)
{
	static const struct player player = {
		.detail = DETAIL_BRANCHES,
		.thread_state_size = sizeof(struct ending),
		.run = on_run,
		.event = on_event,
		.leave = on_leave,
		.end = on_end,
		.close = on_close,
	};
	struct last last = { .out = options->out, .nr_steps = options->count ?: DEFAULT_COUNT };
	size_t len;
	char *others;

	last.later = checked(open_memstream(&others, &len));
	decoder_play(decoder, &player, &last);
	fclose(last.later);
	if (len)
		fputs(last.nr_faulted ? others : others + 1, options->out);
	else if (!last.nr_faulted)
		complain("warning: no instruction was decoded and selected");
	free(others);
	return EXIT_WHOLE;
}

DEFINE_COMMAND(last) = {
	.name = "last",
	.rank = 60,
	.operands = "[FILE]",
	.summary = "how each thread ended: its exception, call stack and last steps",
	.details = "Print how each thread ended: the exception and its instruction, the call\n"
		   "stack, and the last ten steps, each with its function, line and inlined\n"
		   "frames. A step is a run of instructions on one line. Faults come first.\n",
	.options = SELECTING_OPTIONS " count",
	.read = run_last,
};
