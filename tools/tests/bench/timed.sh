#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# timed.sh 'NAME RECORDINGS JOBS OPTION...'...
# The runs of slowdown.sh. Each of the RECORDINGS has that many Lua JOBS, each on a CPU
# of its own, and all start at once. Each perf has another CPU.
# Prints "figure NAME NANOSECONDS" for the slowest.

# shellcheck source=tools/tests/selftests/lib/test.sh
. "$(dirname "$0")/../selftests/lib/test.sh"

runs=("$@")

# timed NAME RECORDINGS JOBS OPTION...
timed()
{
	local gates=() recorders=() command cpu i

	for ((i = 0; i < $2; i++)); do
		command=''
		for cpu in "${cpus[@]:i * $3:$3}"; do
			gates+=("$1-$cpu")
			make_gates "$1-$cpu"
			command+="${command:+ & }exec taskset -c $cpu /tmp/lua5.4 /tmp/timed.lua $1-$cpu"
		done
		(($3 == 1)) || command+=' & wait'
		reader=${cpus[-1 - i]} start_recording "$1.$i" "${@:4}" -- sh -c "$command"
		recorders+=("$recorder")
	done
	for i in "${gates[@]}"; do
		await "$i"
	done
	for i in "${gates[@]}"; do
		release "$i"
	done
	for i in "${!recorders[@]}"; do
		finish_recording "$1.$i" "${recorders[i]}"
	done
	tap_is "$1: each job ends" "$(wc -l <spent)" ${#gates[@]}
	echo "figure $1 $(sort -n spent | tail -n 1)"
	for i in "${!recorders[@]}"; do
		mv "$1.$i" "$DECODE_LATER/$1.$i.data"
	done
	rm spent
	# Or a worker writes these back on the next job's CPU.
	sync
}

case_runs()
{
	local run start end

	IFS='- ' read -r start end _ < <(grep -F '[vdso]' /proc/$$/maps)
	dd if=/proc/$$/mem of="$DECODE_LATER/[vdso]" bs=4096 skip=$((0x$start / 4096)) \
		count=$(((0x$end - 0x$start) / 4096)) status=none
	cp "$DECODE_LATER"/{lua5.4,*.lua} /tmp
	taskset -pc "${cpus[-1]}" $$ >/dev/null
	for run in "${runs[@]}"; do
		# shellcheck disable=SC2086 # a list
		timed $run
	done
}

run_cases runs
