/* SPDX-License-Identifier: GPL-2.0-only */
/* How each thread ended, and which of them ended its process. */
#ifndef CSTRACE_ENDING_H
#define CSTRACE_ENDING_H

#include "report/command.h"

/* What a function's name or place says of a stack that holds it. */
#define SIGN_OWN		BIT(0)	/* the user's code, and not a library's or a runtime's */
#define SIGN_ABORT		BIT(1)
#define SIGN_THROW		BIT(2)
#define SIGN_GO_PANIC		BIT(3)
#define SIGN_GO_FATAL		BIT(4)
#define SIGN_RUST_PANIC		BIT(5)
#define SIGN_RUST_CATCH		BIT(6)
#define SIGN_RUST_MAIN		BIT(7)	/* all of the user's code runs above it */
#define SIGN_UNWOUND		BIT(8)	/* an exception has come as far as it may */
#define SIGN_KERNEL_STOP	BIT(9)	/* the CPU is about to stop its tracer */

/* Instructions in a row. */
struct run {
	struct spot start;
	u64 count;
	u64 number;		/* in its scene, from 1 */
};

/* The newest runs, each of which is at least one step. */
struct ring {
	struct run *runs;
	size_t nr, newest;
};

struct call {
	struct spot site;	/* in its caller, or 0 */
	u32 signs;		/* of the function that was called */
	u8 exception;
	bool is_handler;
};

/* A thread at one moment. */
struct scene {
	enum event_type type;	/* EVENT_EXCEPTION or EVENT_GAP, if one came after the last run */
	u8 exception;
	struct gap gap;
	struct spot spot;	/* of the instruction that the exception is about, or the last */
	u64 place;		/* a hash of that and its nearest callers */
	double time;
	s32 cpu;
	struct ring rings[2];	/* by whether the code is the user's own */
	u64 nr_runs;
	u64 next_address;	/* after the last run */
	bool in_own;		/* the last run is in that */
	size_t depth;
	struct call *calls;	/* the innermost first; some may be missing at the end */
	size_t nr_calls, room;
};

struct ending {
	s32 pid, tid;
	char *name;
	u64 origin;
	bool exited;		/* perf saw that */
	struct scene last[2];	/* by whether it is in the kernel */
	const struct track *track;	/* that ran last */
	bool interrupted;
	int syscall;		/* the last, or -1 */
	bool signals;		/* it sent a signal, and has only let that in since */

	/* The last fault that went to a handler, the last panic in Rust and throw in C++. */
	struct scene fault, panic, thrown;
	bool in_handler, panic_uncaught;

	/* For a black box: the kernel before each handler or stop that it is in. */
	struct scene *outer;
	size_t nr_outer;
};

struct endings {
	struct ending **list;	/* of the threads that ran, by process and then by thread */
	size_t nr;
	size_t nr_steps;
	bool of_kernel;		/* the recording is a black box's */
	const struct fatal_signal *signal;	/* that the recorder saw, or NULL */
	struct table signs;	/* by function */
	struct table ordinary;	/* the places of faults after which a thread just went on */
};

void endings_collect(struct endings *endings, struct decoder *decoder);
void endings_free(struct endings *endings);
const struct source_frame *own_frame(struct endings *endings, const struct spot *spot);
bool is_fault(const struct scene *scene);
bool is_ordinary_fault(const struct endings *endings, const struct scene *scene);

/* A program ends where it last left user space, whatever the kernel did about it. */
static inline const struct scene *final_scene(const struct ending *ending)
{
	return &ending->last[!ending->last[0].nr_runs];
}

/* From the least reason to blame a thread to the most. */
enum suspicion {
	SUSPICION_NONE,
	SUSPICION_PAGE_FAULT,	/* at a place where one had done no harm */
	SUSPICION_FAULT,
	SUSPICION_FATAL,	/* a fault that paging cannot explain, or a signal that it sent */
	SUSPICION_EXIT,
	SUSPICION_CRASH,
	SUSPICION_SIGNAL,	/* it was seen to get the fatal one */
};

struct blame {
	const struct ending *ending;
	enum suspicion suspicion;
	const char *how;		/* NULL if the scene's fault says it all */
	const struct scene *scene;	/* that shows the cause */
};

/* The threads of a process, the most suspect first. */
struct inquest {
	struct blame *blames;
	size_t nr;
	const char *doubt;	/* why the first may not have ended it, or NULL */
};

struct inquest inquest_hold(const struct endings *endings, size_t first, bool whole_end);

/* last.c */
const char *exception_name(u8 exception);
void print_event(FILE *out, const struct scene *scene, bool suspect);
void print_stack_and_steps(FILE *out, const struct endings *endings, const struct scene *scene);

/* kernel.c */
void print_kernel_ending(FILE *out, const struct clock *clock, const struct endings *endings,
			 const struct kernel_ending *how);

#endif
