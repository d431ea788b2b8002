#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# A recording changes nothing for the traced program, and loses nothing to its
# neighbour on the sink, even if the neighbour's CPU is late for every drain.
#
# test: stopped,ptraced,asleep,sleeps,late @tardy
# test: small_neighbour
# soak: --kernel {lts,latest,rt,16k,64k} --perf latest
# soak: @ampere

# shellcheck source=tools/tests/selftests/lib/test.sh
. "$(dirname "$0")/lib/test.sh"

# start_neighbour OPTION...: another recording, which keeps the sibling's tracer on.
start_neighbour()
{
	make_gates neighbour
	reader=${cpus[-1]} start_recording neighbour -e "cs_etm//${modifiers-u}" --per-thread "$@" -- \
		"$workload" "on=$sibling" tid=neighbour.at dawdle
	neighbour=$recorder
	await neighbour
	dawdler=$tid
}

# end_neighbour [FILE]: keeps its recording as FILE. perf ends as its workload did.
end_neighbour()
{
	kill "$dawdler"
	wait "$neighbour"
	tap_is "$case: the neighbour ran throughout" $? $((128 + 15))
	[[ -z ${1-} ]] || mv neighbour "$1"
	rm neighbour*
}

# await_state STATE PID
await_state()
{
	local state

	while read -r _ _ state _ <"/proc/$2/stat" && [[ $state != "$1" ]]; do
		sleep 0.05
	done
}

# ends_in STATE STEP: eight processes make their calls, and then STEP takes them
# off their CPU until the recording is over.
ends_in()
{
	local i pids=()

	have "$sibling" "two CPUs on one sink" || return
	start_neighbour
	for i in {0..7}; do
		make_gates "$i"
		"$workload" "on=$first" "tid=$i.at" "read=$i.go" calls=500 "tid=$i.at" "$2" &
		await "$i"
		pids+=("$tid")
	done
	start_controlled "$case" -e cs_etm/contextid/u --per-thread -p "$(IFS=,; echo "${pids[*]}")"
	tell "$case" ping
	for i in {0..7}; do
		release "$i"
		await "$i"
		await_state "$1" "$tid"
	done
	tell "$case" stop
	finish_recording "$case" "$recorder"
	disown "${pids[@]}" 2>/dev/null
	kill -KILL "${pids[@]}"
	end_neighbour
	decoded "$case: every thread keeps its trace" = 8000 profiled "$case" calls leaf
	whole "$case" "$case"
}

case_stopped()
{
	ends_in T stop
}

case_ptraced()
{
	ends_in t trap
}

case_asleep()
{
	ends_in S wait
}

case_sleeps()
{
	have "$sibling" "two CPUs on one sink" || return
	start_neighbour
	record sleeps -e cs_etm//u --per-thread -q -- sleeps 100
	end_neighbour
	tap_is "no sleep of a traced thread is cut short" "$(<sleeps.log)" undisturbed
}

# drain_beside MODIFIERS: each switch of a thread drains the neighbour's sink.
drain_beside()
{
	modifiers=$1 start_neighbour
	record "drains-$1" -e cs_etm//u --per-thread -- "$workload" repeat=20 loop=100 sleep=2
	end_neighbour "late-$1"
	decoded "beside a late cs_etm//$1: every turn decodes" = 2000 turns "drains-$1" spin
}

# For a board whose sibling answers a millisecond late. A drain that waited so long
# would leave no gap.
case_late()
{
	drain_beside u
	whole "a late CPU that traces user space" late-u
	drain_beside uk
	decoded "a late CPU that traces the kernel has a gap" '=~' 'sink busy.*status 1$' \
		verdict late-uk
}

# beside SIZE: sets drains, for a recording with a large buffer beside one of SIZE.
beside()
{
	local file=beside-$1

	start_neighbour "-m,$1"
	make_gates a b
	reader=${cpus[-1]} start_recording "$file" -e cs_etm//u --per-thread -m,16M -- \
		"$workload" "on=$first" tid=a.at read=a.go "loop=$n" tid=b.at
	await a
	drains=$(counter "$sink" drains)
	release a
	await b
	drains=$(($(counter "$sink" drains) - drains))
	finish_recording "$file" "$recorder"
	end_neighbour
	rm ./{a,b}.*
	tap_diag "beside -m,$1: $drains drains"
	decoded "beside -m,$1: every turn decodes" = $((3 * n + 2)) profiled "$file" instructions spin
}

case_small_neighbour()
{
	local drains usual

	have "$sibling" "two CPUs on one sink" || return
	choose_count 3000000
	beside 4M
	usual=$drains
	beside 1
	tap_cmp "a neighbour's small buffer does not double the drains" "$drains" -le $((2 * usual + 2))
}

run_cases 'stopped ptraced asleep sleeps small_neighbour' "$@"
