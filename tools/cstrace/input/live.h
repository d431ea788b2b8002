/* SPDX-License-Identifier: GPL-2.0-only */
/* A recording that is being made on this machine, and what its maker knows beyond the trace. */
#ifndef CSTRACE_LIVE_H
#define CSTRACE_LIVE_H

#include "util.h"

/* The signal that ended a process, or that it was handling when it ended. */
struct fatal_signal {
	int number;		/* 0 if there was none */
	s32 pid, tid;		/* the thread is 0 unless it is to blame */
	bool has_address;
	u64 address;
};

/**
 * struct live - the decoder's view of a recorder
 * @fd: what "perf record -o -" writes, or -1 if the recording has a name
 * @name: for messages
 * @kernel_directory: has a kcore_dir; may be NULL
 * @symfs: where the traced processes' root is, unless the user says; may be NULL
 * @timestamp_hz: as measured, or 0
 * @is_endless: the report cannot wait for the end
 * @begin: the decoder is ready, and the program may run; optional
 * @open_kept: open the @nth newest of the files that had @path; -1 if there are no more;
 *	optional
 * @context: for both
 * @patched: the name of a file whose code differs in memory, or NULL; read it atomically
 * @signal: valid once the stream has ended
 * @broke_off: perf has failed or was killed; valid as @signal is
 * @latecomers: processes that began while perf attached, and may have escaped it; valid
 *	as @signal is
 * @causes: set by the decoder to those of its verdict
 *
 * The recorder makes perf write all that it has several times a second, so silence
 * means that nothing is left behind.
 */
struct live {
	int fd;
	const char *name, *kernel_directory, *symfs;
	double timestamp_hz;
	bool is_endless;
	void (*begin)(void *context);
	int (*open_kept)(void *context, const char *path, size_t nth);
	void *context;
	char *patched;
	struct fatal_signal signal;
	bool broke_off;
	const s32 *latecomers;
	size_t nr_latecomers;
	u64 causes;
};

#endif
