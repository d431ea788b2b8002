# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# Messages, places and the cache's bookkeeping, for every host-side script.

top=$(realpath "${BASH_SOURCE[0]%/*}/../../..")
cache=$(realpath -m "${CSPERF_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/coresight-etm-perf}")
# shellcheck disable=SC2034 # for the scripts that source this one
toolchain=$top/tools/board/toolchain
export CSPERF_CACHE=$cache
# The make that may have called us has no say in the builds that we start.
unset MAKEFLAGS MFLAGS MAKELEVEL

say()
{
	echo "${0##*/}: $*" >&2
}

die()
{
	say "$@"
	exit "${die_status:-1}"
}

# A short name for the content of standard input.
digest()
{
	local sum

	sum=$(sha256sum)
	echo "${sum:0:12}"
}

# The words of a list file, one on a line, without its comments.
words()
{
	sed 's/#.*//' "$@" | tr -s ' \t\n' '\n' | grep .
}

# locked FILE COMMAND...: run COMMAND in a subshell that holds the lock FILE.
locked()
{
	local file=$1

	shift
	mkdir -p "${file%/*}" || die "cannot create ${file%/*}"
	(
		if ! flock -n 9; then
			say "waiting for another process that holds $file"
			flock 9
		fi
		"$@"
	) 9>"$file"
}

# The megabytes free in a directory.
free_space()
{
	df -Pm "$1" | awk 'NR == 2 { print $4 }'
}

# need_space MEGABYTES WHAT
need_space()
{
	local free

	free=$(free_space "$cache")
	((free >= $1)) ||
		die "$2 needs $1 MB of disk space, but $cache has $free MB:" \
			"free some, or set CSPERF_CACHE to another directory"
}

# step TITLE LOG COMMAND...: run a long COMMAND with its output in LOG, show
# that it is alive, and show the end of LOG if it fails. Never call it in a
# condition, where the shell would ignore failures within COMMAND.
step()
{
	local title=$1 log=$2 start=$SECONDS status

	shift 2
	mkdir -p "${log%/*}"
	say "$title"
	set +e
	(
		set -e
		"$@"
	) </dev/null 2>&1 | tee "$log" | progress
	status=${PIPESTATUS[0]}
	set -e
	if ((status)); then
		tail -n 30 "$log" | cut -c -400 >&2
		die "failed: $title (log: $log)"
	fi
	say "$title: done in $((SECONDS - start)) s"
}

# Show the newest line of input: in place on a terminal, else twice a minute.
progress()
{
	local line shown=$SECONDS

	while IFS= read -r line; do
		if [[ -t 2 ]]; then
			printf '\r\e[K  %.76s' "$line" >&2
		elif ((SECONDS - shown >= 30)); then
			printf '  %.76s\n' "$line" >&2
			shown=$SECONDS
		fi
	done
	[[ ! -t 2 ]] || printf '\r\e[K' >&2
}

# kernel_bug LOG: print the first line in which a kernel reports a bug of its
# own, and fail if there is none.
kernel_bug()
{
	local start='WARNING:|(\[ )?BUG:|UBSAN:|Internal error:|Unable to handle kernel'

	start+='|Kernel panic|kernel BUG|INFO: task .* blocked|(rcu: )?INFO: rcu.*stall'
	start+='|INFO: trying to register non-static key'
	grep -aEom1 "^(\[[^]]*\] ?)*($start)[[:print:]]*" "$1"
}
