#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# Forged recordings that are read both as files and as streams: CPUs that share a sink,
# snapshots that wrap in place, threads without context IDs, and records with equal times.
#
# test:
set -uo pipefail

# shellcheck source=tools/tests/cstrace/lib.sh
. "$(dirname "$(realpath "$0")")/lib.sh"
# shellcheck source=tools/tests/cstrace/forge.sh
. "$tests/forge.sh"
restart_inside "$@"

timed=1

# decodes NAME VERDICT RECORD...: the stream gets no directory in which it could be kept.
decodes()
{
	piped_data "${@:3}"
	tap_is "$1" "$(verdict forged)" "$2"
	tap_is "and so it is from a pipe" \
		"$(TMPDIR=nowhere "$program" check --symfs symfs - 2>&1 < <(cat forged.data))" \
		"$(cstrace check forged)"
}

# who: the thread, CPU and function of each run of branches.
who()
{
	cstrace branches forged 2>/dev/null | awk '{ sub(/\+.*/, "", $5); print $1, $2, $5 }' |
		uniq | xargs
}

# Tracers on the CPUs 0 and 1, with the IDs 16 and 18 on one sink.
two_cpus()
{
	local registers=("${configr:-0x41}" 0 0x28000ea1 0x4100f433 0x488 0 0xcc) cpu

	record 70 0 "$(le 8 3 2 $((8 << 32 | 2)) "${snapshot:-0}")" \
		"$(le 8 0x4040404040404040 0 7 "${registers[@]}" 0x4040404040404040 1 7 "${registers[@]}")"
	record 69 0 "$(le 8 1 7 0 0 100)"
	for cpu in 0 1; do
		record 21 0 "$(le 8 $((1 << 56 | 0x77 << 8 | 16 + 2 * cpu)))"
	done
}

switch_in() { record 14 0; }
switch_out() { record 14 0x2000; }

# run_of TID ATOMS...: from a sync, with that context ID.
run_of()
{
	echo "$sync$info$on$(here 0 "b0$(le 4 "$1")")${*:2}"
}

# delivered POSITION BYTES: an AUX record of the CPU $cpu, and perf's copy of its buffer.
delivered()
{
	aux "$1" $((${#2} / 2)) "${flags:-0}"
	ring=${cpu:-0} copy "$1" "$2"
}

shared_sink()
{
	local head first second

	head=$(two_cpus)$(mapping /loop)$(tid=101 mapping /choice)
	head+=$(time=1 switch_in)$(time=2 tid=101 cpu=1 switch_in)
	first=$(frames 16 "$(run_of 100 $E)")$(frames 18 "$(run_of 101 $E)")
	second=$(frames 18 "$(run_of 101 $E $E)")$(frames 16 "$(run_of 100 $E $E)")
	decodes "the trace of two CPUs goes now to this buffer, now to that" 18 "$head" \
		"$(time=9 tid=0 delivered 0 "$second")" "$(time=5 cpu=1 tid=0 delivered 0 "$first")"
	tap_is "in the order of the records' times" "$(who)" \
		'100 0 loop 101 1 choice 100 0 loop'
	decodes "bytes may come a round after their record, and a mapping a round after that" 4 \
		"$(two_cpus)" "$(time=5 aux 0 48)" "$(round)" \
		"$(ring=0 copy 0 "$(frames 16 "$(run_of 100 $E)")")" "$(time=2 cpu=1 mapping /loop)" \
		"$(round)" "$(round)"
	decodes "a timestamp that is left over before a sync is no gap" 4 "$head" \
		"$(time=5 delivered 0 "$(frames 16 028101 "$(run_of 100 $E)")")"
	decodes "an atom is" 'no sync, 4' "$head" \
		"$(time=5 delivered 0 "$(frames 16 $E "$(run_of 100 $E)")")"
	decodes "a gap of the sink is told once" 'sink overrun, 6' "$head" \
		"$(time=5 flags=0x20004 delivered 0 "$first")"
}

# stop LAP COUNT OLDER NEWER: the records of a buffer of 256 bytes, with so many bytes of each.
stop()
{
	local start=$((256 * $1)) counted=0x100102

	(($3 == 0)) || aux $((start + $4 + $3)) "$3" $((counted | ($2 - $4) / 16 << 24))
	aux $((start + $4)) "$4" $((counted | $2 / 16 << 24))
	aux $((start + 256)) 16 $((counted | 0x200000 | $2 / 16 << 24))
}

# padded SIZE TRACE...
padded()
{
	local trace

	trace=$(tr -d ' ' <<<"${*:2}")
	echo "$trace$(repeated $(($1 - ${#trace} / 2)) 70)"
}

snapshots()
{
	local snapshot=1 head a b c d

	head=$(tracer 0x47705a13)$(record 69 0 "$(le 8 1 7 0 -1 100)")$(mapping /loop)
	a=$(padded 80 "$(start)" $E) b=$(padded 80 "$(start)" $E $E)
	c=$(padded 80 "$(start)" $E $E $E $E) d=$(padded 80 "$(start)" "$(repeated 8 $E)")
	decodes "a buffer that is described twice is counted once" 12 "$head" \
		"$(time=1 stop 0 80 0 80)" "$(time=2 stop 1 160 0 160)" "$(copy 256 "$(padded 256 "$a$b")")"
	decodes "one that has wrapped lacks only its oldest trace" 'overwritten, 56' "$head" \
		"$(time=1 stop 0 160 0 160)" "$(copy 256 "$(padded 256 "$d$b$c")")" \
		"$(time=2 stop 1 320 160 80)"
	decodes "two snapshots may overlap" 60 "$head" \
		"$(time=1 stop 0 160 0 160)" "$(copy 0 "$(padded 256 "$a$b")")" "$(round)" \
		"$(time=2 stop 1 320 160 80)" "$(copy 256 "$(padded 256 "$d$b$c")")" "$(round)"
	decodes "the oldest trace may begin inside a packet" 'overwritten, 48' "$head" \
		"$(time=2 stop 0 400 160 80)" "$(copy 0 "$(padded 256 "$d$(padded 80 0040 $E $E)$c")")"
	decodes "a block that is smaller than its buffer is a gap" 'overwritten, 0' "$head" \
		"$(time=1 stop 0 80 0 80)" "$(copy 128 "$(padded 128)")"
	gives "which names the remedy" 1 'give the size with -m,SIZE' cstrace check forged
}

# The programs of the threads 100 and 101 lie at one address.
nameless()
{
	local head turn

	head=$(two_cpus)$(mapping /loop)$(tid=101 mapping /choice)$(time=1 switch_in)
	turn=$(frames 16 "$(run_of 0 $E "$(irq 0)")")
	decodes "without context IDs, a record for each stay names its thread" 6 "$head" \
		"$(time=2 switch_out)" "$(time=3 aux 0 48)" "$(time=4 tid=101 switch_in)" \
		"$(time=5 tid=101 switch_out)" "$(time=6 tid=101 aux 48 48)" "$(ring=0 copy 0 "$turn$turn")"
	tap_is "and its program" "$(who)" '100 0 loop 101 0 choice'
	head+=$(time=2 switch_out)$(time=4 tid=101 switch_in)
	decodes "one record for both is a gap" 'unknown thread, 0' "$head" \
		"$(time=6 tid=101 delivered 0 "$turn$turn")"
	decodes "unless the driver says that all is one thread's" 2 "$head" \
		"$(time=6 tid=101 flags=0x400000 delivered 0 "$turn")"
}

# forks PID: a child of process 100.
forks()
{
	record 7 0 "$(le 4 "$1" 100 "$1" 100 0 0)"
}

# becomes NAME: the process $tid.
becomes()
{
	record 3 0x2000 "$(le 4 "$tid" "$tid")$(text "$1")"
	mapping "/$1"
}

moments()
{
	local head trace

	head=$(two_cpus)$(mapping /caller)
	trace=$(frames 16 "$(run_of 101 "$(svc 2)" $on "$(here 0)" $E)")
	decodes "a child may come to a CPU and make its exec in no time" 6 "$head" "$(time=1 forks 101)" \
		"$(time=5 tid=101 switch_in)" "$(time=5 tid=101 becomes loop)" "$(time=9 delivered 0 "$trace")"
	decodes "even at the time of its fork on another CPU" 4 "$head" \
		"$(time=5 tid=101 becomes loop)" "$(time=5 cpu=1 forks 101)" "$(time=6 tid=101 switch_in)" \
		"$(time=9 delivered 0 "$(frames 16 "$(run_of 101 $E)")")"
	tap_is "and runs the new program" "$(who)" '101 0 loop'

	head=$(two_cpus)$(mapping /cloner)
	trace=$(frames 16 "$sync$info$on$(here 2 "b0$(le 4 101)")" "$(svc 4)" $on "$(here 0)" $E "$(irq 1)")
	decodes "a process ID may be used twice in one record" 12 "$head" \
		"$(time=1 forks 101)" "$(time=2 tid=101 switch_in)" "$(time=3 tid=101 becomes loop)" \
		"$(time=4 tid=101 switch_out)" "$(time=5 forks 101)" "$(time=6 tid=101 switch_in)" \
		"$(time=7 tid=101 becomes choice)" "$(time=9 delivered 0 "$trace$trace")"
	tap_is "for two programs" "$(who)" '101 0 loop 101 0 choice'

	trace=$(frames 16 "$(run_of 101 $E "$(irq 0)")")
	decodes "a thread may exit long after a drain, and its last trace come later still" 7 \
		"$(two_cpus)$(mapping /loop)" "$(time=1 forks 101)" "$(time=2 tid=101 switch_in)" \
		"$(time=3 tid=101 delivered 0 "$trace")" "$(time=4 tid=101 becomes choice)" \
		"$(time=900000 tid=101 record 4 0 "$(le 4 101 100 101 100 0 0)")" \
		"$(time=900001 switch_in)" \
		"$(time=900002 delivered 48 "$(frames 16 "$sync$info$on$(here 1 "b0$(le 4 101)")" $E "$(irq 0)")")"
}

set_up streams
one_function loop 'nop; nop; nop; b loop'
one_function choice 'nop; cbz x0, choice; b choice'
one_function caller 'mov x8, 221; svc 0; b caller'
one_function cloner 'mov x8, 220; svc 0; mov x8, 221; svc 0'
shared_sink
snapshots
nameless
moments
tap_done
