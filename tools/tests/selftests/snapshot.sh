#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# Snapshots come back nearly full and end with the newest trace, however often
# the buffer has wrapped.
#
# test: --board juno-r1
# test: two_cpus,large,attached
# test: wrapped,large,attached @server
# test: wrapped @large_pages{,_v9}
# soak: --kernel {lts,latest,rt,16k,64k} --perf latest
# soak: @{server,v9,sysreg,ampere}

# shellcheck source=tools/tests/selftests/lib/test.sh
. "$(dirname "$0")/lib/test.sh"

size=$((128 * 1024))

# The packets in nine tenths of the buffer: eight frames carry 119 bytes.
most=$((size * 9 * 119 / (10 * 128)))
# A turn of the loop is two atoms, and a byte holds four or five of these.
wraps=$((10 * size * 5 / 2))

# at_exit STEP...
at_exit()
{
	choose_count 2000
	record "$case" -e cs_etm//u --per-thread -Se -m,128K -- "$workload" \
		"loop_b=$n" "$@" "loop_c=$n"
	decoded "$case: nine tenths of 128 KiB are trace" -ge "$most" trace_bytes "$case"
	decoded "$case: perf decodes as much" -ge $((2 * most)) turns "$case" spin
	decoded "$case: the oldest branches are gone, the last are there" = "0 $n" \
		turns "$case" spin_b spin_c
}

case_wrapped()
{
	at_exit "loop=$((wraps + RANDOM * 10))"
}

# The buffer wraps in many short stays on a CPU, not in one long one.
case_switching()
{
	local stays=() i

	for ((i = 0; i < 100; i++)); do
		stays+=("on=${cpus[i % ${#cpus[@]}]}" "loop=$((wraps / 100 + RANDOM % 1000))" sleep=1)
	done
	at_exit "${stays[@]}"
}

case_short()
{
	choose_count 2000
	record short -e cs_etm//u --per-thread -Se -m,128K -- "$workload" "loop=$n" sleep=1 "loop_c=$n"
	decoded "short: a run that fits is there whole" = "$n $n" turns short spin spin_c
}

# snap GATE: signal perf while the workload waits there.
snap()
{
	await "$1"
	kill -USR2 "$recorder"
	# The signal is dealt with before perf has been round its loop twice.
	tell "$case" ping
	tell "$case" ping
	release "$1"
}

# by_signal COUNT STEP...: COUNT snapshots, at the gates a and b.
by_signal()
{
	make_gates a b
	start_controlled "$case" -e cs_etm//u --per-thread -S -m,128K -- "$workload" "${@:2}"
	snap a
	(($1 == 1)) || snap b
	finish_recording "$case" "$recorder"
	decoded "$case: nearly full" -ge $(($1 * most)) trace_bytes "$case"
	decoded "$case: perf decodes as much" -ge $(($1 * 2 * most)) turns "$case" spin
}

case_signal()
{
	choose_count 2000
	by_signal 1 "loop=$wraps" "loop_b=$n" tid=a.at read=a.go "loop_c=$n"
	decoded "signal: it ends with the newest trace" = "$n 0" turns signal spin_b spin_c
}

case_asleep_twice()
{
	choose_count 2000
	by_signal 2 "loop=$wraps" "loop_b=$n" tid=a.at read=a.go \
		"loop=$wraps" "loop_c=$n" tid=b.at read=b.go
	decoded "asleep_twice: each ends with the newest trace" = "$n $n" \
		turns asleep_twice spin_b spin_c
}

# Such a buffer is not copied into, but for its end.
case_large()
{
	local copied bytes

	choose_count 2000
	copied=$(counter "$sink" copied_bytes) bytes=$(counter "$sink" bytes)
	record large -e cs_etm//u -C "$first" -Se -m,2M -- "$workload" "loop=$((7000000 + RANDOM * 99))" \
		"loop_c=$n"
	[[ $sink == tmc_et[bf]* ]] ||
		tap_cmp "large: the sink writes most of it in place" \
			$((4 * ($(counter "$sink" copied_bytes) - copied))) -lt \
			$(($(counter "$sink" bytes) - bytes))
	decoded "large: nine tenths of 2 MiB are trace" -ge $((16 * most)) trace_bytes large
	decoded "large: it ends with the newest trace" = $((3 * n + 2)) profiled large instructions spin_c
}

case_two_cpus()
{
	have "$sibling" "two CPUs on one sink" || return
	choose_count 2000
	record two_cpus -e cs_etm//u -Se -m,128K -- "$workload" "loop=$wraps" wake=1 wait "loop_c=$n" + \
		"on=$sibling" "loop=$wraps" wait "loop_b=$n" wake=0
	decoded "two_cpus: nine tenths of a buffer are trace" -ge "$most" trace_bytes two_cpus
	decoded "two_cpus: each CPU's newest trace is there" = "$((3 * n + 2)) $((3 * n + 2))" \
		profiled two_cpus instructions spin_b spin_c
	decoded "two_cpus: perf finds it too" '=~' "^$(about_n) $(about_n)\$" turns two_cpus spin_b spin_c
}

# perf attaches to a process whose second thread works, and sleeps for each snapshot.
case_attached()
{
	local pid

	choose_count 2000
	make_gates a
	"$workload" wait + "on=$first" repeat=5 tid=a.at read=a.go "loop=$((wraps / 7))" "loop_b=$n" &
	pid=$!
	await a
	start_controlled attached -e cs_etm//u -S -m,128K -p $pid
	tell attached ping
	for _ in 1 2 3 4; do
		release a
		await a
		tell attached snapshot
		tell attached ping
	done
	tell attached stop
	finish_recording attached "$recorder"
	{ kill $pid && wait $pid; } 2>/dev/null
	decoded "attached: each snapshot is nearly full" -ge $((4 * most)) trace_bytes attached
	decoded "attached: each ends with the newest trace" = $((4 * n)) turns attached spin_b
	decoded "attached: also for cstrace" = $((4 * (3 * n + 2))) profiled attached instructions spin_b
}

# The second snapshot repeats the first, as the buffer has not wrapped since.
case_overlap()
{
	choose_count 2000
	make_gates a b
	start_controlled overlap -e cs_etm//u --per-thread -S -m,128K -- "$workload" "loop_b=$n" \
		tid=a.at read=a.go "loop_c=$n" tid=b.at read=b.go
	snap a
	snap b
	finish_recording overlap "$recorder"
	decoded "overlap: cstrace counts each turn once" = "$((3 * n + 2)) $((3 * n + 2))" \
		profiled overlap instructions spin_b spin_c
}

run_cases 'overlap wrapped switching short signal asleep_twice' "$@"
