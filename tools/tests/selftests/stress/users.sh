#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# Many users at once, careless ones, and what one may learn of another.
#
# test: @three
# soak: @three @full
# soak: @stress --board v9:3

# shellcheck source=tools/tests/selftests/stress/lib/stress.sh
. "$(dirname "$0")/lib/stress.sh"

paranoid=/proc/sys/kernel/perf_event_paranoid

# Each recording would otherwise spend most of its time clearing the sinks' buffers
# and, under a debug kernel's checkers, in the timer that small buffers call for.
speed_up()
{
	local file

	set_parameter drain "$(figure auto 4000)"
	for file in "$devices"/tmc_etr*/buffer_size; do
		[[ ! -e $file ]] || set_until_done "$file" 128K
	done
}

case_crowd()
{
	local count

	count=$(figure 200 10000)
	speed_up
	survives "$count recordings, several at a time and some killed" crowd "$count"
	all_well crowd
}

case_fuzz()
{
	local count

	count=$(figure 2000 100000)
	speed_up
	set_parameter reserved_ids ''
	survives "$count random attributes, filters, buffers, ioctls and writes" fuzz "$count"
	restore_settings
	all_well fuzz
}

# with_neighbours KIND COMMAND...: run COMMAND while root runs loops of its own on
# the first CPU and on another of that sink. KIND is traced or untraced.
with_neighbours()
{
	local cpu pids=()

	for cpu in "$first" $sibling; do
		mkfifo ready
		stress neighbour "$cpu" "$1" >ready &
		pids+=($!)
		read -r <ready
		rm ready
	done
	"${@:2}"
	tap_check "the $1 neighbours ran throughout" kill "${pids[@]}"
	wait "${pids[@]}" 2>/dev/null
}

# Refusals, and that a CPU-wide recording does see what the other checks look for.
untraced_neighbours()
{
	local wrapper=''

	records "root's CPU-wide recording holds the neighbour's trace" 'exact.* \+foreign' \
		cpu "$first" sleep=1000
	wrapper=$nobody
	set_until_done $paranoid 2
	records "paranoid 2: a user may not trace the kernel" 'refused EACCES' kernel "$first"
	set_until_done $paranoid 1
	records "paranoid 1: a user may" '.* \+kernel' kernel "$first"
	records "paranoid 1: but not a whole CPU" 'refused EACCES' cpu "$first"
}

traced_neighbours()
{
	local wrapper=$nobody mode

	set_until_done $paranoid 2
	for mode in thread snapshot scattered task inherit sharing family; do
		records "mode $mode: a user's whole buffer holds that user's trace alone" \
			'exact exact exact( \+context)?' \
			$mode "$first" sleep=30 "$first" sleep=30 "$first"
	done
}

case_privacy()
{
	local nobody='setpriv --reuid 65534 --regid 65534 --clear-groups'

	with_neighbours untraced untraced_neighbours
	with_neighbours traced traced_neighbours
	wrapper=$nobody records "nothing stale reaches the next user of the sink" exact \
		snapshot "$first"
}

# No trace is published while some other task runs.
case_stranger()
{
	"$workload" "on=$first" dawdle &
	records "no record names a task that is not traced" 'exact exact exact \+context' \
		sharing "$first" sleep=30 "$first" sleep=30 "$first"
	{ kill $! && wait $!; } 2>/dev/null
}

case_namespace()
{
	records "the root PID namespace gets context IDs" 'exact \+context' context "$first"

	local wrapper='unshare --pid --fork'

	records "another that asks for them records without" exact context "$first"
}

case_redirect()
{
	local type

	tap_like "an event records into the buffer that an earlier one set up" \
		"$(stress redirect thread 2>&1)" '^exact( exact)*$'

	mark_log
	tap_like "one that children inherit stays out of a thread's buffer" \
		"$(stress redirect inherit 2>&1)" '^none( none)*$'
	logged "and the log says why" 'inherited event with no CPU'

	have "$(modinfo -n csperf-other-pmu 2>/dev/null)" "the test module csperf-other-pmu" ||
		return 0
	modprobe csperf-other-pmu
	type=$(<"$pmu/../csperf_other/type")
	tap_like "an event stays out of another PMU's buffer" \
		"$(stress redirect thread "$type" 2>&1)" '^none( none)*$'
	rmmod csperf-other-pmu
	all_well redirect
}

run_cases 'privacy stranger namespace redirect crowd fuzz' "$@"
