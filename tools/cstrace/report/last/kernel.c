// SPDX-License-Identifier: GPL-2.0-only
/*
 * What ended the kernel, and what each CPU was doing, from a black box.
 *
 * A freeze ends each CPU's trace in our own drivers. What matters came before: on the
 * CPU that crashed, the innermost fault or panic(); on the others, our interrupt, or the
 * call that began to power them down.
 */
#include "report/last/ending.h"

#define SYSCALL_PREFIX	"__arm64_sys_"
#define TRACER_DRIVER	"[csperf_etm4]"
#define TRACER_DISABLE	"etm4_disable"

static const struct function *function_at(const struct spot *spot)
{
	return function_of(spot->image, spot->symbol);
}

/* The name of the innermost function on the stack that begins with @prefix, or NULL. */
static const char *find_call(const struct scene *scene, const char *prefix)
{
	for (size_t i = 0; i <= scene->nr_calls; i++) {
		const char *name = function_at(i ? &scene->calls[i - 1].site : &scene->spot)->name;

		if (!strncmp(name, prefix, strlen(prefix)))
			return name;
	}
	return NULL;
}

/* Whether the CPU stopped its own tracer, for the freeze or to power down. */
static bool was_stopped(const struct ending *ending)
{
	const struct scene *scene = &ending->last[1];

	return !strcmp(function_at(&scene->spot)->object, TRACER_DRIVER) ||
	       find_call(scene, TRACER_DISABLE);
}

static const struct scene *scene_of(const struct ending *ending)
{
	const struct scene *last = &ending->last[1], *outer;

	if (!ending->nr_outer || !was_stopped(ending))
		return last;
	outer = &ending->outer[ending->nr_outer - 1];
	if (outer->depth || find_call(last, "el0t_64_irq") || find_call(last, "el0t_32_irq"))
		return outer;
	return last;
}

static void print_thread(FILE *out, const struct ending *ending)
{
	if (ending->tid >= NO_THREAD)
		fputs("the idle task", out);
	else if (!strcmp(ending->name, NO_THREAD_NAME))
		fprintf(out, "thread %d", ending->tid);
	else
		fprintf(out, "thread %d (%s)", ending->tid, ending->name);
}

static void print_crash(FILE *out, const struct ending *ending)
{
	const struct scene *scene = scene_of(ending);
	const struct source_frame *frame = origin_of(scene->spot.image, scene->spot.offset)->frames;
	const char *syscall = find_call(scene, SYSCALL_PREFIX);

	if (scene == &ending->last[1] || !scene->depth ||
	    (scene->type == EVENT_EXCEPTION && !is_fault(scene))) {
		fputs(", but the trace cannot tell where", out);
		return;
	}
	fprintf(out, " by %s in %s", is_fault(scene) ? exception_name(scene->exception) : "a panic",
		frame->function ?: function_at(&scene->spot)->name);
	if (frame->file)
		fprintf(out, " at %s:%u", frame->file, frame->line);
	else if (scene->spot.symbol && scene->spot.symbol->module)
		fprintf(out, " %s", scene->spot.symbol->module);
	fputs(", in ", out);
	if (syscall)
		fprintf(out, "the system call %s of ", syscall + strlen(SYSCALL_PREFIX));
	print_thread(out, ending);
}

/* @ending is that of the CPU that froze the trace, or NULL. */
static void print_verdict(FILE *out, const struct kernel_ending *how, const struct ending *ending)
{
	if (!strcmp(how->cause, ENDING_CRASH)) {
		fprintf(out, "the kernel crashed on CPU %d", how->cpu);
		if (ending)
			print_crash(out, ending);
		fprintf(out, "\nits first message: %s\n", *how->message ? how->message : "unknown");
	} else if (!strcmp(how->cause, ENDING_HANG)) {
		fputs("the machine hung or was reset, with no oops or panic\n"
		      "(A ring that has wrapped is read only up to its newest sync, and code as it\n"
		      "was up to 30 seconds before.)\n", out);
	} else {
		fprintf(out, "the kernel did not crash: CPU %d froze the trace %s\n", how->cpu,
			strcmp(how->cause, ENDING_RESTART) ? "to save it" :
							     "for an emergency restart");
	}
}

static void print_cpu(FILE *out, const struct clock *clock, const struct endings *endings,
		      const struct ending *ending)
{
	const struct scene *scene = scene_of(ending);
	bool kept = scene != &ending->last[1];
	char time[CLOCK_TEXT_MAX];

	fprintf(out, "\nCPU %d, ", ending->last[1].cpu);
	print_thread(out, ending);
	if (clock->unit != UNIT_INSTRUCTIONS && scene->nr_runs)
		fprintf(out, ", at %s",
			clock_time_text(clock, ending->origin + (u64)scene->time, time));
	fputs(": ", out);
	if (!scene->nr_runs) {
		fputs("in user space, for as far back as its trace goes\n", out);
		return;
	}
	if (kept && !scene->depth)
		fputs("in user space since it left the kernel here", out);
	else if (kept && scene->type != EVENT_EXCEPTION)
		fputs(find_call(&ending->last[1], "cpu_pm_enter") ? "powered down, as it was idle" :
		      "a call of panic()", out);
	else if (kept && scene->exception >= TAKEN_IRQ)
		fputs("stopped here", out);
	else if (scene->type == EVENT_END)
		fputs("its trace ends here", out);
	else
		print_event(out, scene, true);
	fputc('\n', out);
	print_stack_and_steps(out, endings, scene);
}

/* By CPU, and on each the latest first. */
static int by_cpu(const void *left, const void *right)
{
	const struct scene *a = &(*(struct ending * const *)left)->last[1];
	const struct scene *b = &(*(struct ending * const *)right)->last[1];

	return compare(a->cpu, b->cpu) ?: (a->time < b->time) - (a->time > b->time);
}

void print_kernel_ending(FILE *out, const struct clock *clock, const struct endings *endings,
			 const struct kernel_ending *how)
{
	struct ending **list = endings->list, *first = NULL;
	bool froze = strcmp(how->cause, ENDING_HANG) != 0;

	sort((void *)list, endings->nr, sizeof(*list), by_cpu);
	for (size_t i = endings->nr; froze && i; i--)
		if (list[i - 1]->last[1].cpu == how->cpu)
			first = list[i - 1];
	print_verdict(out, how, first);
	if (first)
		print_cpu(out, clock, endings, first);
	for (size_t i = 0; i < endings->nr; i++)
		if ((!i || list[i]->last[1].cpu != list[i - 1]->last[1].cpu) &&
		    !(first && list[i]->last[1].cpu == how->cpu))
			print_cpu(out, clock, endings, list[i]);
}
