// SPDX-License-Identifier: GPL-2.0-only
/* cstrace last: what ended each process, and where each of its threads was. */
#include <stdlib.h>

#include "report/disassemble.h"
#include "report/last/ending.h"

#define DEFAULT_COUNT	10
#define MAX_PERIOD	32	/* frames in one turn of a recursion */
#define LEAST_TURNS	4	/* for it to be folded */
#define INNER_FRAMES	64	/* of a stack that does not fold, so many are shown */
#define OUTER_FRAMES	32

#define NO_SIGNALS \
	"(Trace shows no signals: one from outside, just then, would look the same.)\n"
#define OLDER_CRASH \
	"(A handler may have passed on a crash that is older than the trace.\n" \
	"\"cstrace last -- COMMAND\" would show that.)\n"

struct last {
	FILE *out;
	const struct clock *clock;
	struct endings endings;
	bool lacks_start;
};

/* A run of instructions on one line, by the last of them. */
struct step {
	struct spot spot;
	const struct origin *origin;
};

const char *exception_name(u8 exception)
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

static void print_source(FILE *out, const struct source_frame *frame)
{
	if (frame->file)
		fprintf(out, " at %s:%u", frame->file, frame->line);
}

/* One line for the instruction, and one more for each function that it was inlined into. */
static void print_spot(FILE *out, const char *lead, const struct spot *spot)
{
	const struct function *function = function_of(spot->image, spot->symbol);
	const struct origin *origin = origin_of(spot->image, spot->offset);
	int indent = fprintf(out, "  %-4s %#14llx ", lead, spot->address);

	if (!spot->image) {
		fputs("where no code is known\n", out);
		return;
	}
	for (size_t i = 0; i + 1 < origin->nr; i++) {
		fputs(origin->frames[i].function, out);
		print_source(out, &origin->frames[i]);
		fprintf(out, "\n%*sinlined in ", indent, "");
	}
	if (spot->symbol && !spot->symbol->stands_in)
		fprintf(out, "%s+%#llx", function->name, spot->offset - spot->symbol->start);
	else
		fprintf(out, "%s+%#llx", basename(function->object),
			link_address(spot->image, spot->offset));
	print_source(out, &origin->frames[origin->nr - 1]);
	if (!origin->frames[origin->nr - 1].file && spot->symbol && !spot->symbol->stands_in)
		fprintf(out, " in %s", function->object);
	fputc('\n', out);
}

static struct spot site_of(const struct call *call)
{
	return spot_after(call->site, call->is_handler && call->exception == TAKEN_CALL ? -1 : 0);
}

/* How many turns of a recursion the @nr calls begin with, of *@period calls each. */
static size_t find_turns(const struct call *calls, size_t nr, size_t *period)
{
	for (*period = 1; *period <= MAX_PERIOD; ++*period) {
		size_t len = *period;

		while (len < nr && calls[len].site.address == calls[len - *period].site.address)
			len++;
		if (len / *period >= LEAST_TURNS)
			return len / *period;
	}
	*period = 1;
	return 1;
}

static void print_call(FILE *out, const struct call *call, size_t number)
{
	struct spot site = site_of(call);
	char lead[24];

	if (call->is_handler)
		fprintf(out, "       which handles %s in\n", exception_name(call->exception));
	snprintf(lead, sizeof(lead), "#%zu", number);
	print_spot(out, lead, &site);
}

static void print_stack(FILE *out, const struct scene *scene)
{
	size_t nr = scene->nr_calls, shown = 0;

	fputs(" call stack:\n", out);
	print_spot(out, "#0", &scene->spot);
	while (nr && !scene->calls[nr - 1].site.address)
		nr--;
	for (size_t at = 0; at < nr;) {
		size_t period, turns = find_turns(scene->calls + at, nr - at, &period);

		if (shown >= INNER_FRAMES && turns == 1 && nr - at > OUTER_FRAMES + 1) {
			fprintf(out, "       and %zu more, then\n", nr - OUTER_FRAMES - at);
			at = nr - OUTER_FRAMES;
			continue;
		}
		for (size_t i = at; i < at + period; i++, shown++)
			if (scene->calls[i].site.address)
				print_call(out, &scene->calls[i], i + 1);
		if (turns > 1 && period == 1)
			fprintf(out, "       #%zu recurs %zu more times\n", at + 1, turns - 1);
		else if (turns > 1)
			fprintf(out, "       #%zu to #%zu recur %zu more times\n", at + 1,
				at + period, turns - 1);
		at += turns * period;
	}
	if (scene->depth > scene->nr_calls + 1)
		fprintf(out, "       and %zu more\n", scene->depth - scene->nr_calls - 1);
}

static bool same_line(const struct step *a, const struct step *b)
{
	if (a->spot.symbol != b->spot.symbol || a->origin->nr != b->origin->nr)
		return false;
	for (size_t i = 0; i < a->origin->nr; i++)
		if (a->origin->frames[i].line != b->origin->frames[i].line)
			return false;
	return true;
}

/* The newest of the runs that are @left in the two rings, or NULL. */
static const struct run *take_run(const struct scene *scene, size_t left[2])
{
	const struct run *newest = NULL;
	size_t from = 0;

	for (size_t i = 0; i < ARRAY_SIZE(scene->rings); i++) {
		const struct ring *ring = &scene->rings[i];
		const struct run *run = left[i] ? &ring->runs[(ring->newest + left[i]) % ring->nr] :
						  NULL;

		if (run && (!newest || run->number > newest->number)) {
			newest = run;
			from = i;
		}
	}
	left[from] -= !!newest;
	return newest;
}

/* Cut the newest runs where the line changes. Returns how many @steps, the newest first. */
static size_t find_steps(const struct scene *scene, bool own_only, struct step *steps, size_t most)
{
	size_t nr = 0, left[] = { own_only ? 0 : scene->rings[0].nr, scene->rings[1].nr };
	const struct run *run;

	while ((run = take_run(scene, left))) {
		for (u64 i = run->count; i; i--) {
			struct step step = { .spot = spot_after(run->start, (s64)i - 1) };

			step.origin = origin_of(step.spot.image, step.spot.offset);
			if (i < run->count && same_line(&step, &steps[nr - 1]))
				continue;
			if (nr == most)
				return nr;
			steps[nr++] = step;
		}
	}
	return nr;
}

static void print_steps(const struct last *last, const struct scene *scene, bool own_only)
{
	struct step *steps = zalloc(last->endings.nr_steps * sizeof(*steps));

	fprintf(last->out, " last steps%s, the oldest first:\n",
		own_only ? " in the program's own code" : "");
	for (size_t i = find_steps(scene, own_only, steps, last->endings.nr_steps); i; i--)
		print_spot(last->out, "", &steps[i - 1].spot);
	free(steps);
}

/* A fault that is not @suspect is the kernel's paging, which the end of the process cut short. */
void print_event(FILE *out, const struct scene *scene, bool suspect)
{
	const struct spot *spot = &scene->spot;
	bool pages = scene->exception == TAKEN_DATA_FAULT || scene->exception == TAKEN_INSN_FAULT;

	if (scene->type == EVENT_GAP) {
		fprintf(out, "its trace ends in a gap: %s: %s", gap_name(&scene->gap),
			gap_detail(&scene->gap));
		return;
	}
	if (scene->type != EVENT_EXCEPTION) {
		fputs("its trace ends with no exception", out);
		return;
	}
	fprintf(out, "%s at %#llx", pages && !suspect ? "waiting for a page" :
	       exception_name(scene->exception), spot->address);
	if (spot->image && spot->offset + INSN_SIZE <= spot->image->size) {
		char *text = disassemble(spot->image, spot->offset, spot->address);

		fprintf(out, ", instruction %08x: %s", load32(spot->image->bytes + spot->offset),
			text);
		free(text);
	}
}

void print_stack_and_steps(FILE *out, const struct endings *endings, const struct scene *scene)
{
	print_stack(out, scene);
	print_steps(&(struct last){ .out = out, .endings = *endings }, scene, false);
}

static void print_scene(const struct last *last, const struct ending *ending,
			const struct scene *scene, bool suspect)
{
	char time[CLOCK_TEXT_MAX];
	FILE *out = last->out;

	fprintf(out, "\nthread %d (%s)", ending->tid, ending->name);
	if (scene->cpu >= 0)
		fprintf(out, " on CPU %d", scene->cpu);
	if (last->clock->unit != UNIT_INSTRUCTIONS)
		fprintf(out, " at %s",
			clock_time_text(last->clock, ending->origin + (u64)scene->time, time));
	fputs(": ", out);
	if (scene == &ending->panic || scene == &ending->thrown)
		fputs(scene == &ending->panic ? "a panic" : "a throw", out);
	else
		print_event(out, scene, suspect);
	fputs(scene == &ending->fault ? "; a signal's handler ran next\n" : "\n", out);
	print_stack(out, scene);
	if (scene->rings[1].nr && !scene->in_own)
		print_steps(last, scene, true);
	print_steps(last, scene, false);
}

static void print_thread(const struct last *last, const struct blame *blame, bool suspect)
{
	const struct ending *ending = blame->ending;

	if (blame->scene != final_scene(ending))
		print_scene(last, ending, blame->scene, true);
	print_scene(last, ending, final_scene(ending), suspect);
	if (ending->fault.nr_runs && blame->scene != &ending->fault)
		print_scene(last, ending, &ending->fault, true);
}

static void print_function(FILE *out, const char *lead, const struct spot *spot,
			   const struct source_frame *frame)
{
	fprintf(out, "%s %s", lead,
		frame->function ?: function_of(spot->image, spot->symbol)->name);
	print_source(out, frame);
}

/* The place of a fault, and the innermost one in the user's own code. */
static void print_where(struct last *last, const struct scene *scene)
{
	const struct source_frame *own, *at_fault = NULL;
	struct spot spot = scene->spot;

	if (is_fault(scene) && spot.image) {
		at_fault = origin_of(spot.image, spot.offset)->frames;
		print_function(last->out, " in", &spot, at_fault);
	} else if (is_fault(scene)) {
		fprintf(last->out, " at %#llx", spot.address);
	}
	own = own_frame(&last->endings, &spot);
	for (size_t i = 0; i < scene->nr_calls && !own; i++) {
		spot = site_of(&scene->calls[i]);
		own = own_frame(&last->endings, &spot);
		at_fault = NULL;
	}
	if (own && own != at_fault)
		print_function(last->out, is_fault(scene) ? ", called from" : " in", &spot, own);
}

static void print_signal(FILE *out, const struct fatal_signal *signal)
{
	fprintf(out, "SIG%s", sigabbrev_np(signal->number) ?: "RT");
	if (signal->has_address)
		fprintf(out, " for address %#llx", signal->address);
}

static void print_cause(struct last *last, const struct blame *blame)
{
	const struct scene *scene = blame->scene;
	const struct fatal_signal *signal = last->endings.signal;
	bool handled = scene == &blame->ending->fault;

	if (!signal || blame->suspicion != SUSPICION_SIGNAL ||
	    (blame->how && strstr(blame->how, "(SIG"))) {
		fputs(blame->how ?: exception_name(scene->exception), last->out);
	} else {
		fprintf(last->out, "%s%s", blame->how ?: "", blame->how ? " with " : "");
		print_signal(last->out, signal);
	}
	if (blame->how && handled)
		fprintf(last->out, " after %s", exception_name(scene->exception));
	if (blame->suspicion != SUSPICION_EXIT)
		print_where(last, scene);
	if (handled && !blame->how)
		fputs(", which went to a handler", last->out);
}

static bool was_signalled(const struct last *last, const struct inquest *inquest)
{
	return last->endings.signal && last->endings.signal->pid == inquest->blames->ending->pid;
}

/* What the first line leaves open, as a recording holds no signals. */
static void print_caveat(const struct last *last, const struct blame *blame)
{
	const struct scene *scene = blame->scene;

	if (scene != final_scene(blame->ending))
		return;
	if (blame->suspicion == SUSPICION_FAULT)
		fputs(NO_SIGNALS, last->out);
	else if (blame->suspicion == SUSPICION_FATAL && !is_fault(scene) && last->lacks_start)
		fputs(OLDER_CRASH, last->out);
}

static void print_process(struct last *last, const struct inquest *inquest)
{
	const struct blame *first = inquest->blames;
	const struct ending *ending = first->ending;

	if (was_signalled(last, inquest) && first->suspicion != SUSPICION_SIGNAL) {
		fprintf(last->out, "process %d was ended by ", ending->pid);
		print_signal(last->out, last->endings.signal);
	} else if (inquest->doubt) {
		fprintf(last->out, "the trace cannot tell what ended process %d: %s", ending->pid,
			inquest->doubt);
		if (first->suspicion && ending->exited) {
			fprintf(last->out, "; thread %d ends with ", ending->tid);
			print_cause(last, first);
		}
	} else {
		fprintf(last->out, "thread %d (%s) ended process %d by ", ending->tid, ending->name,
			ending->pid);
		print_cause(last, first);
	}
	fputc('\n', last->out);
	if (!inquest->doubt && !was_signalled(last, inquest))
		print_caveat(last, first);
	for (size_t i = 0; i < inquest->nr; i++)
		print_thread(last, &first[i],
			     inquest->doubt ? first[i].suspicion > SUSPICION_PAGE_FAULT ||
					      (first[i].suspicion == first->suspicion &&
					       ending->exited) : !i);
}

/* A crash comes first, then a doubt with a suspect, then all that went well. */
static int gravity(const struct inquest *inquest)
{
	enum suspicion suspicion = inquest->blames->suspicion;

	if (suspicion == SUSPICION_SIGNAL)
		return 4;
	if (suspicion == SUSPICION_EXIT)
		return 1;
	return !inquest->doubt ? 3 : suspicion ? 2 : 0;
}

static int by_gravity(const void *left, const void *right)
{
	const struct inquest *a = left, *b = right;

	return gravity(b) - gravity(a) ?: compare(a->blames->ending->pid, b->blames->ending->pid);
}

/* The process that was seen to get a signal comes first, also if it has slept throughout. */
static void lead_with_signal(struct last *last, struct inquest *inquests, size_t nr)
{
	for (size_t i = 0; i < nr; i++) {
		struct inquest inquest = inquests[i];

		if (was_signalled(last, &inquest)) {
			memmove(inquests + 1, inquests, i * sizeof(inquest));
			*inquests = inquest;
			return;
		}
	}
	fprintf(last->out, "process %d was ended by ", last->endings.signal->pid);
	print_signal(last->out, last->endings.signal);
	fprintf(last->out, ", and is not in the trace\n%s", nr ? "\n" : "");
}

static int run_last(struct decoder *decoder, const struct options *options)
{
	const struct selection *selection = &options->selection;
	struct last last = {
		.out = options->out,
		.clock = decoder_clock(decoder),
		.endings.nr_steps = options->count ?: DEFAULT_COUNT,
	};
	struct inquest *inquests = NULL;
	struct kernel_ending kernel;
	bool whole_end;
	size_t nr = 0;

	last.endings.of_kernel = decoder_kernel_ending(decoder, &kernel);
	endings_collect(&last.endings, decoder);
	if (last.endings.of_kernel && last.endings.nr) {
		print_kernel_ending(last.out, last.clock, &last.endings, &kernel);
		endings_free(&last.endings);
		return EXIT_WHOLE;
	}
	last.lacks_start = decoder_verdict(decoder)->causes & BIT(GAP_OVERWRITTEN);
	whole_end = !(decoder_verdict(decoder)->reasons &
		      (WHY_STROBED | WHY_FILTERED | WHY_SOME_CPUS | WHY_OUTRAN)) &&
		    !selection->by_time && !selection->cpus.nr && !selects_code(selection);
	for (size_t first = 0; first < last.endings.nr; first += inquests[nr++].nr) {
		inquests = grow(inquests, nr, sizeof(*inquests));
		inquests[nr] = inquest_hold(&last.endings, first, whole_end);
	}
	sort(inquests, nr, sizeof(*inquests), by_gravity);
	if (last.endings.signal && !selects_trace(selection))
		lead_with_signal(&last, inquests, nr);
	for (size_t i = 0; i < nr; i++) {
		if (i)
			fputc('\n', last.out);
		print_process(&last, &inquests[i]);
		free(inquests[i].blames);
	}
	free(inquests);
	endings_free(&last.endings);
	return nr ? EXIT_WHOLE : report_nothing(decoder, options);
}

DEFINE_COMMAND(last) = {
	.name = "last",
	.rank = 60,
	.operands = "[FILE]",
	.summary = "what ended a process, and each thread's call stack and last steps",
	.details = "Say in one line which thread ended each process, and how, or that the trace\n"
		   "cannot tell. Then print each thread's last exception and its instruction, the\n"
		   "call stack, and the last ten steps, each with its function, line and inlined\n"
		   "frames. A step is a run of instructions on one line. Crashes come first.\n",
	.options = SELECTING_OPTIONS " count",
	.wants_ending = true,
	.read = run_last,
};
