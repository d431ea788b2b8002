# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
#
# What every selftest sources. A test defines functions called case_NAME and
# ends with: run_cases 'DEFAULT...' "$@"
#
# PERF names the perf to use. If DECODE_LATER names a directory, recordings and
# what is expected of them are left there, for decode-later.sh on a faster machine.

here=$(realpath "${BASH_SOURCE[0]%/*}/..")
# shellcheck source=tools/tests/selftests/tap.sh
. "$here/tap.sh"
# shellcheck source=tools/tests/selftests/lib/topology.sh
. "$here/lib/topology.sh"
# shellcheck source=tools/tests/selftests/lib/decode.sh
. "$here/lib/decode.sh"

PERF=${PERF:-perf}
PATH=$here:$PATH
# shellcheck disable=SC2034 # for the tests
workload=$here/workload-static
parameters=/sys/module/coresight_etm_perf/parameters
line=$'[^\n]*'
declare -A saved_settings

# set_until_done FILE VALUE: write a setting that is put back after the case.
set_until_done()
{
	[[ -v saved_settings[$1] ]] || saved_settings[$1]=$(<"$1")
	echo "$2" >"$1"
}

# set_parameter NAME VALUE
set_parameter()
{
	set_until_done "$parameters/$1" "$2"
}

restore_settings()
{
	local file

	for file in "${!saved_settings[@]}"; do
		echo "${saved_settings[$file]}" >"$file"
	done
	saved_settings=()
}

# have VALUE WHAT: skip the case, saying what it needs, if VALUE is empty.
have()
{
	[[ -z $1 ]] || return 0
	tap_skip "$case" "needs $2"
	return 1
}

# Prints perf's version if it is 7 or later.
perf_7()
{
	"$PERF" version | grep -v 'version [0-6]\.'
}

# choose_count LEAST: sets n, which is different each time.
choose_count()
{
	n=$(($1 + RANDOM % 1000))
}

# A pattern for perf's count of $n turns on a CPU whose trace goes on in another buffer.
# perf never reports the last branch that a CPU has in a buffer.
about_n()
{
	echo "($n|$((n - 1)))"
}

# Sets steps and tour for a visit to each CPU given, with a count of its own.
plan_tour()
{
	local cpu

	choose_count 2000
	steps=() tour=''
	for cpu; do
		steps+=("on=$cpu" "loop=$((n + cpu))")
		tour+="${tour:+ }$cpu:$((n + cpu))"
	done
}

# start_recording FILE ARG...: run perf record in the background, on CPU $reader
# or else the first. Sets recorder.
start_recording()
{
	# perf starts much sooner if it cannot read the kernel's symbols.
	[[ $* == *--kcore* ]] || set_until_done /proc/sys/kernel/kptr_restrict 2
	taskset -c "${reader:-$first}" "$PERF" record -o "$1" --no-buildid --no-buildid-cache \
		--no-bpf-event "${@:2}" >"$1.log" 2>&1 &
	recorder=$!
}

# finish_recording FILE PID
finish_recording()
{
	wait "$2" || tap_fail "$case: perf records $1" "status $?"$'\n'"$(<"$1.log")"
}

# record FILE ARG...
record()
{
	start_recording "$@"
	finish_recording "$1" "$recorder"
}

# A workload stops at the steps "tid=NAME.at read=NAME.go" of a gate until it is
# let through, which orders it against the test without any guess about time.
make_gates()
{
	local name

	for name; do
		mkfifo "$name.at" "$name.go"
	done
}

# await GATE: sets tid. Gives up on a workload that has died.
await()
{
	# shellcheck disable=SC2034 # for the tests
	tid=$(timeout 300 cat "$1.at") && return
	tap_fail "$case: the workload reaches gate $1" "$(cat ./*.log)"
	tap_done
}

release()
{
	echo >"$1.go"
}

# start_controlled FILE ARG...: start_recording, ready for tell().
start_controlled()
{
	mkfifo "$1.control" "$1.ack"
	start_recording "$1" --control "fifo:$1.control,$1.ack" "${@:2}"
}

# tell FILE COMMAND: give perf a command, and wait until it is done.
tell()
{
	# A FIFO keeps the command only while it is open, and perf may not be up yet.
	{ echo "$2" && read -rt 300; } 1<>"$1.control" <>"$1.ack" ||
		tap_fail "$case: perf obeys '$2'" "$(<"$1.log")"
}

# The arguments of expect(), now or later.
decoded()
{
	local kept=${work##*/}-$case-$5

	if [[ -z ${DECODE_LATER-} ]]; then
		expect "$@"
		return
	fi
	[[ -e $DECODE_LATER/$kept ]] || cp -r "$5" "$DECODE_LATER/$kept"
	printf '%s\t' "$PERF" "${0##*/}: $1" "${@:2:3}" "$kept" "${@:6}" >>"$DECODE_LATER/expected"
	echo >>"$DECODE_LATER/expected"
}

# whole NAME FILE: cstrace finds no gap.
whole()
{
	decoded "$1: nothing is missing" '=~' 'status 0$|incomplete: [0-9]+ untraced' verdict "$2"
}

# The drivers' log lines since mark_log.
mark_log()
{
	log_mark="selftest $$.$((++log_marks))"
	echo "$log_mark" >/dev/kmsg
}

new_log()
{
	dmesg -t | sed -n "/^$log_mark\$/,\$ { /^cs_etm: /p }"
}

# refused NAME 'CALL ERRNO' MESSAGE_REGEX ARG...: try-event fails so, and logs
# just one line. $wrapper, if set, is a command to run it under.
refused()
{
	mark_log
	tap_is "$1: $2" "$(${wrapper-} try-event "${@:4}" 2>&1)" "$2"
	tap_like "$1: one line gives the cause" "$(new_log)" "^cs_etm: $line$3$line\$"
}

clean_up()
{
	local job

	for job in $(jobs -p); do
		kill "$job"
	done
	restore_settings
	rm -rf "$work"
}

run_cases()
{
	local names=("${@:2}") case

	((${#names[@]})) || read -ra names <<<"$1"
	work=$(mktemp -d) || exit
	trap clean_up EXIT
	read_topology
	if ((EUID != 0 || ${#cpus[@]} == 0)); then
		tap_fail "this machine can trace" "needs root, and a CPU with a path to a sink"
		tap_done
	fi
	choose_cpus
	for case in "${names[@]}"; do
		mkdir "$work/$case" && cd "$work/$case" || exit
		if declare -F "case_$case" >/dev/null; then
			"case_$case"
		else
			tap_fail "there is a case called $case"
		fi
		restore_settings
		rm -rf "${work:?}/$case"
	done
	# Returning lets shellcheck see that the cases can be reached.
	(tap_done)
}
