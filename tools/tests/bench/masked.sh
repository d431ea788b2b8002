#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# masked.sh 'SIZE...' CASE...
# The recordings of irqs-off.sh. Each lies between two stamps, and is announced by
# a line "masked NAME.SIZE".

# shellcheck source=tools/tests/selftests/lib/test.sh
. "$(dirname "$0")/../selftests/lib/test.sh"

read -ra sizes <<<"$1"
shift

# choose_turns SIZE: sets turns to what makes 10 MiB of trace, and wraps such a snapshot.
choose_turns()
{
	turns=$((3 * $(numfmt --from=iec "$1")))
	[[ $case == *snapshot ]] && ((turns > 25000000)) || turns=25000000
}

# at_each_size COMMAND...
at_each_size()
{
	local size turns

	for size in "${sizes[@]}"; do
		choose_turns "$size"
		"$workload" stamp
		"$@"
		"$workload" stamp
		# A snapshot of the in-tree drivers may be nearly empty.
		[[ $case == *snapshot && -d /sys/module/coresight ]] ||
			tap_cmp "$case, $size: there is trace" "$(stat -c %s "$case")" -ge 49152
		echo "masked $case.$size"
		rm "$case"*
	done
}

# one OPTION...
one()
{
	reader=${cpus[-1]} record "$case" -e cs_etm//u "-m,$size" "$@" -- \
		"$workload" "on=$first" "loop=$turns"
}

# two OPTION...
two()
{
	reader=${cpus[-1]} record "$case" -e cs_etm//u "-m,$size" -C "$first,$sibling" "$@" -- \
		"$workload" "on=$first" "loop=$turns" + "on=$sibling" "loop=$turns"
}

# owners OPTION...: two recordings on one sink, of which the second has the OPTIONs.
owners()
{
	local other

	make_gates "$case.gate"
	reader=${cpus[-2]} start_recording "$case.other" -e cs_etm//u "-m,$size" --per-thread -- \
		"$workload" "on=$sibling" "tid=$case.gate.at" "read=$case.gate.go" "loop=$turns"
	other=$recorder
	await "$case.gate"
	reader=${cpus[-1]} record "$case" -e cs_etm//u "-m,$size" --per-thread "$@" -- \
		"$workload" "on=$first" "tid=$case.gate.go" "loop=$turns"
	finish_recording "$case.other" "$other"
}

case_cpu()
{
	at_each_size one -C "$first"
}

case_cpu_snapshot()
{
	at_each_size one -C "$first" -Se
}

case_thread()
{
	at_each_size one --per-thread
}

case_thread_snapshot()
{
	at_each_size one --per-thread -Se
}

case_shared()
{
	at_each_size two
}

case_shared_snapshot()
{
	at_each_size two -Se
}

case_owners()
{
	at_each_size owners
}

case_owners_snapshot()
{
	at_each_size owners -Se
}

run_cases 'cpu thread' "$@"
