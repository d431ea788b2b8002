/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The decoder, as a library. Reports include nothing of it but this.
 *
 * A recording is read once, from its start to its end, in one of two ways:
 *
 * decoder_play() gives each thread's events in order, with its call stacks.
 * decoder_scan() gives the events of each part of the trace, on all cores at once.
 *	It is for reports that only add up, and need no order among the parts.
 */
#ifndef CSTRACE_DECODER_H
#define CSTRACE_DECODER_H

#include "input/live.h"
#include "input/verdict.h"
#include "program/code.h"
#include "program/lines.h"
#include "program/module.h"
#include "program/names.h"
#include "program/search.h"
#include "program/source.h"

/* Time */

#define NS_PER_SECOND	1000000000ULL
#define CLOCK_TEXT_MAX	48

enum clock_unit {
	UNIT_INSTRUCTIONS,	/* there are no timestamps */
	UNIT_TICKS,		/* of a counter whose rate nobody has told */
	UNIT_NANOSECONDS,
};

struct clock {
	enum clock_unit unit;
	const struct time_conv *perfs;	/* set if the tracers count by perf's clock */
	double hz;
};

u64 clock_time(const struct clock *clock, u64 timestamp);
const char *clock_span_text(const struct clock *clock, double span, char text[CLOCK_TEXT_MAX]);
const char *clock_time_text(const struct clock *clock, u64 time, char text[CLOCK_TEXT_MAX]);
const char *clock_unit_name(const struct clock *clock);
void clock_warn_of_ticks(const struct clock *clock);

/* Selecting */

/* As in "1,4-7". Empty stands for every number. */
struct number_list {
	struct number_range {
		long first, last;
	} *ranges;
	size_t nr;
};

/* The part of a recording that a report is about. All zeros selects everything. */
struct selection {
	struct number_list tids, pids, cpus;
	bool by_time;
	/* Inclusive; in seconds if the clock is real, else in ticks. */
	long double from;
	long double to;
	const char *symbol, *object;
};

int number_list_add(struct number_list *list, const char *text);
int selection_set_time(struct selection *selection, const char *text);
bool selection_has_function(const struct selection *selection, const struct function *function);
const struct inlined_range *selection_copies(const struct selection *selection,
					     const struct function *host, size_t *nr);
void selection_free(struct selection *selection);

static inline bool selects_trace(const struct selection *selection)
{
	return selection->tids.nr || selection->pids.nr || selection->cpus.nr || selection->by_time;
}

static inline bool selects_code(const struct selection *selection)
{
	return selection->symbol || selection->object;
}

static inline bool selection_has_code(const struct selection *selection, const struct image *image,
				      const struct symbol *symbol)
{
	return !selects_code(selection) ||
	       selection_has_function(selection, function_of(image, symbol));
}

/* Opening a recording */

struct decoder;

/* What a run of instructions weighs. */
enum weight {
	BY_INSTRUCTIONS,
	BY_TIME,
	BY_CYCLES,
};

/* What a folder of "cstrace record" is called, and what it holds. */
#define DEFAULT_FOLDER		"cstrace.data"
#define FOLDER_RECORDING	"perf.data"
#define FOLDER_ROOT		"root"		/* the files that it needs, at their paths */
#define FOLDER_RATE		"timestamp-hz"	/* if that was measured */

/* A folder of "cstrace blackbox save" has a file with one line: "CAUSE CPU MESSAGE". */
#define FOLDER_ENDING		"ending"
#define ENDING_CRASH		"crash"
#define ENDING_HANG		"hang"
#define ENDING_RESTART		"restart"
#define ENDING_REQUEST		"request"

struct kernel_ending {
	char cause[16];
	s32 cpu;		/* that froze the trace, unless it is a hang */
	char message[256];	/* the first of a crash, fit to print */
};

struct decoder_settings {
	const char *symfs, *buildid_dir;
	unsigned int jobs;
	double timestamp_hz;			/* or 0 */
	enum weight by;
	struct live *live;			/* or NULL */
	const struct selection *selection;	/* must last as long as the decoder */
};

struct decoder *decoder_open(const char *name, const struct decoder_settings *settings);
void decoder_close(struct decoder *decoder);
const char *decoder_name(const struct decoder *decoder);
const struct clock *decoder_clock(const struct decoder *decoder);
bool decoder_has_cycles(const struct decoder *decoder);
const char *decoder_unit(const struct decoder *decoder);
const struct verdict *decoder_verdict(const struct decoder *decoder);
const struct fatal_signal *decoder_signal(const struct decoder *decoder);
bool decoder_kernel_ending(const struct decoder *decoder, struct kernel_ending *ending);
struct images *decoder_images(struct decoder *decoder);
const struct image *decoder_kernel(const struct decoder *decoder);
char *decoder_sink_name(const struct decoder *decoder, u32 sink);

/* Events */

struct spot {
	u64 address;			/* 0 if the trace does not tell */
	const struct image *image;	/* NULL if no known code is there */
	const struct symbol *symbol;	/* likewise */
	u64 offset;			/* in the image */
};

/* The types of an exception packet that reports tell apart. */
enum {
	TAKEN_CALL = 0x2,
	TAKEN_TRAP = 0x3,
	TAKEN_SERROR = 0x4,
	TAKEN_BREAKPOINT = 0x6,
	TAKEN_WATCHPOINT = 0x7,
	TAKEN_ALIGNMENT = 0xa,
	TAKEN_INSN_FAULT = 0xb,
	TAKEN_DATA_FAULT = 0xc,
	TAKEN_IRQ = 0xe,
	TAKEN_FIQ = 0xf,
};

enum event_type {
	EVENT_HW_ID,
	EVENT_GAP,
	EVENT_TIME,		/* the timestamp is @value */
	EVENT_CYCLES,		/* @value since the last; only for a scanner that asks */
	EVENT_END,		/* of a part of the trace */
	/* Not with DETAIL_COUNTS. Between two of these, code stays in one function. */
	EVENT_BRANCH,		/* of @kind, @from and @to; a call if @value is set */
	EVENT_EXCEPTION,	/* of type @exception, which will return to @value, or @from */
	EVENT_RESUME,		/* at @to, by no traced branch; @value if after untraced code */
	EVENT_EXEC,		/* to @value, unless an earlier part was interrupted there */
};

/* It lasts only for the call that passes it. */
struct event {
	enum event_type type;
	enum branch_kind kind;	/* BRANCH_NONE runs on into the next function */
	struct spot from, to;
	u64 value;
	unsigned int exception;
	struct gap gap;
};

/* Each takes longer than the one before. */
enum detail {
	DETAIL_COUNTS,
	DETAIL_CALLS,		/* all branches but the jumps within a function */
	DETAIL_BRANCHES,	/* every taken branch, so code runs in a row between two events */
};

static inline bool is_kernel_address(u64 address)
{
	return address >> 63;
}

static inline bool is_entry(const struct spot *spot)
{
	return spot->symbol && spot->symbol->start == spot->offset;
}

/* The spot that lies @count instructions further on, with the same symbol. */
static inline struct spot spot_after(struct spot spot, s64 count)
{
	spot.address += count * INSN_SIZE;
	spot.offset += count * INSN_SIZE;
	return spot;
}

/* Spreads each cycle count evenly over the instructions before it. All zeros is ready. */
struct cycle_rate {
	u64 count;		/* instructions since the last one */
	bool steady;		/* with no break among them */
	u64 steady_cycles, steady_count;
};

void cycle_rate_note(struct cycle_rate *rate, const struct event *event, u64 count);
double cycle_rate_close(struct cycle_rate *rate, u64 cycles);
double cycle_rate_usual(const struct cycle_rate *rate);

/* Scanning */

/* One core's place in the trace: @count instructions ran from @start, and then came the event. */
struct scan {
	void *shared, *state;	/* the scanner's */
	s32 tid, cpu;
	struct spot start;	/* with DETAIL_BRANCHES */
	u64 count;
	u64 timestamp;		/* the last one before them in their part, or 0 */
	bool selected;		/* by thread, CPU and time; code is left to the report */
};

/* What a scan is in: trace of one CPU, a gap, or the announcement of a trace ID. */
struct part {
	u64 offset;		/* in the file */
	u32 sink;
	u8 trace_id;
	u64 bytes;
	u64 instructions, cycles;	/* so far */
};

/**
 * struct scanner - what a report does with each part of the trace; every function is optional
 * @detail: how much it needs to see
 * @quiet: the verdict is not to be printed
 * @cycles: it wants EVENT_CYCLES
 * @state_size: of the zeroed state that each scan has for it
 * @event: called on all cores at once
 * @flush: called now and then between two parts, which ends a scan's turn
 * @block: called at the end with the counts of each block, whatever is selected;
 *	the same code may come in several blocks
 * @glimpse: called each second of a stream, after @block has had the counts so far
 * @finish: called for one scan after another, when all is decoded
 */
struct scanner {
	enum detail detail;
	bool quiet, cycles;
	size_t state_size;
	void (*event)(struct scan *scan, const struct event *event);
	void (*flush)(struct scan *scan);
	void (*block)(void *shared, const struct block *block);
	void (*glimpse)(void *shared);
	void (*finish)(struct scan *scan);
};

void decoder_scan(struct decoder *decoder, const struct scanner *scanner, void *shared);
struct part scan_part(const struct scan *scan);
void scan_wait_for_turn(struct scan *scan);
bool scan_has_turn(const struct scan *scan);

/* Playing */

/* Why a frame stands for time in which its stack did not run. */
enum away {
	AWAY_NOT,
	AWAY_SYSCALL,
	AWAY_INTERRUPT,
	AWAY_FAULT,
	AWAY_OFF_CPU,
	AWAY_UNTRACED,
	AWAY_SUSPENDED,		/* its thread ran other fibers */
	NR_AWAYS
};

const char *away_name(enum away away);

struct frame {
	const struct function *function;
	const struct symbol *symbol;
	const struct role *role;	/* the library's own */
	u64 return_address;	/* 0 if the call was not seen */
	struct spot site;	/* of the call or the exception, in the frame below */
	double start;		/* when the player was shown it */
	u32 node;		/* the player's own */
	u8 exception;
	u8 away;
	bool is_handler : 1;	/* of that exception, or of a signal after it */
	bool in_kernel : 1;
	bool is_tail : 1;	/* reached by a jump: the frame below returns with it */
	bool is_inlined : 1;	/* into the frame below; only for the selected symbol */
	bool called : 1;	/* just now, which counts as a call of its function */
	bool whole : 1;		/* shown from its call and, on leaving, up to its return */
	bool returned : 1;	/* on leaving: the trace shows its end */
	bool doubted : 1;	/* its start may be that of a call in another fiber */
	/* The library's own: */
	bool entered : 1;	/* at its start, whether or not that was shown */
	bool guessed : 1;	/* the thread may be in another function's call */
	bool binds : 1;		/* the dynamic linker, finding a function at its first call */
	bool landed : 1;	/* a jump from another stack came to it */
};

#define NO_THREAD	0x40000000	/* plus the CPU: the ID for idle and unknown threads */
#define NO_THREAD_NAME	"no known thread"

/*
 * A call stack over time. Each thread has one of its own, and so has each fiber or
 * goroutine, which may run on one thread after another.
 */
struct track {
	void *shared, *state;	/* the player's */
	void *thread_state;	/* likewise, for the thread that runs it */
	s32 pid, tid, cpu;
	const char *name;	/* the thread's, fit to print */
	bool exited;		/* at its end: perf saw the thread exit */
	u32 fiber;		/* from 1; 0 for a thread's own */
	const struct clock *clock;
	u64 origin;		/* the recording's first time */
	double time;		/* since then */
	double weight;		/* of the run in hand, in decoder_unit() */
	struct spot here;	/* where the last event led; in step only with DETAIL_BRANCHES */
	struct frame *stack;
	size_t depth;
	size_t hidden;		/* so many frames, from the bottom, are not shown */
};

/**
 * struct player - what a report does with each thread's events; every function is optional
 * @detail: DETAIL_BRANCHES if @run needs instructions in a row
 * @quiet: the verdict is not to be printed
 * @state_size: of the zeroed state that each track has for it
 * @thread_state_size: likewise for each thread
 * @open: a track is met
 * @enter: a frame is put on the stack, or comes into the selection
 * @leave: the reverse
 * @run: instructions ran from &track.here, in the frame on top, which is shown;
 *	by time, also none in a frame for time away
 * @event: an exception, a gap, an exec or a resumption is about to change the stack
 * @note: something happened that is no call; @detail may be NULL
 * @end: the thread's trace is over, and its frames are about to be left
 * @close: all of the track's frames have been left for good
 *
 * They are called by one core at a time. Selecting code shows its calls, each with
 * all that it called.
 */
struct player {
	enum detail detail;
	bool quiet;
	size_t state_size, thread_state_size;
	void (*open)(struct track *track);
	void (*enter)(struct track *track, struct frame *frame);
	void (*leave)(struct track *track, struct frame *frame);
	void (*run)(struct track *track, u64 count);
	void (*event)(struct track *track, const struct event *event);
	void (*note)(struct track *track, const char *name, const char *detail);
	void (*end)(struct track *track);
	void (*close)(struct track *track);
};

bool decoder_play(struct decoder *decoder, const struct player *player, void *shared);

static inline struct frame *track_top(const struct track *track)
{
	return &track->stack[track->depth - 1];
}

/* Whether @frame is the kernel's handler of an interrupt. Untraced, that is AWAY_INTERRUPT. */
static inline bool is_interrupt(const struct frame *frame)
{
	return frame->is_handler && frame->in_kernel && frame->exception >= TAKEN_IRQ;
}

/* Whether the frame below @frame, which called it, is shown. */
static inline bool has_caller(const struct track *track, const struct frame *frame)
{
	return frame > track->stack + track->hidden;
}

#endif
