# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# What cstrace's suites, benchmark and soak test share on the host.

# shellcheck source=tools/board/lib/build.sh
. "${BASH_SOURCE[0]%/*}/../../board/lib/build.sh"
# shellcheck source=tools/tests/selftests/tap.sh
. "$top/tools/tests/selftests/tap.sh"

tests=$top/tools/tests/cstrace
program=$build/host/cstrace/cstrace
# shellcheck disable=SC2034 # for the callers
static=/usr/libexec/csperf/selftests/workload-static

# set_up NAME: build cstrace, and enter an empty directory that guests will share.
set_up()
{
	work=$build/cstrace-tests/$1
	(building build_host tools/cstrace) || exit
	rm -rf "$work"
	mkdir -p "$work"
	cp "$tests"/{record,guest-*}.sh "$work"
	cd "$work" || exit
	mkdir symfs none
	ln -s "$build/symfs/"{bin,lib,usr} symfs
	# Keep the user's own build-ID cache out of it.
	export HOME=$work LC_ALL=C
	unset PERF_BUILDID_DIR DEBUGINFOD_URLS
}

# boot [OPTION...] -- COMMAND...
boot()
{
	"$top/tools/board/csboard" run --share "$work" "$@"
}

# cstrace COMMAND NAME [OPTION...]: decode NAME.data with the guest's files.
cstrace()
{
	"$program" "$1" --symfs symfs "$2.data" "${@:3}"
}

# counts NAME SYMBOL...: "instructions/calls" of each.
counts()
{
	local symbol profile

	profile=$(cstrace profile "$1" --csv 2>/dev/null)
	for symbol in "${@:2}"; do
		awk -F, -v symbol="$symbol" '$1 == symbol { insns += $3; calls += $4 }
			END { print insns + 0 "/" calls + 0 }' <<<"$profile"
	done | xargs
}

# gives NAME STATUS REGEX COMMAND...
gives()
{
	tap_like "$1" "$("${@:4}" 2>&1; echo "status $?")" "$3.*status $2\$"
}

# host_perf lts|latest ARGUMENT...
host_perf()
{
	"$("$toolchain" path "perf-$1")" "${@:2}"
}

# altered NAME OFFSET: copy NAME.data to altered.data, with standard input at OFFSET.
altered()
{
	cp "$1.data" altered.data
	dd of=altered.data bs=1 seek="$2" conv=notrunc status=none
}

# offsets NAME TYPE: where the records of a type are, according to perf.
offsets()
{
	host_perf lts report -D -i "$1.data" --itrace=e 2>/dev/null |
		sed -n "s/.*\\(0x[0-9a-f]*\\) \\[0x[0-9a-f]*\\]: PERF_RECORD_$2\\b.*/\\1/p"
}

# turns NAME SYMBOL COLUMN: each run of a counted loop's turns, as "column:turns".
turns()
{
	cstrace branches "$1" 2>/dev/null | awk -v at="$2+0x8" -v column="$3" '$5 == at { print $column }' |
		uniq -c | awk '{ print $2 ":" $1 }' | xargs
}

# agrees NAME PERF. Where perf decodes in order of time, it drops the last branch of a fragment.
agrees()
{
	tap_is "$1: branches agrees with perf $2" "$(awk -v any_order="${any_order-}" -f "$tests/agree.awk" \
		<(cstrace branches "$1" | awk '{ print $1, $2, substr($4, 3), substr($7, 3) }') \
		<(host_perf "$2" script -i "$1.data" --symfs symfs --itrace=bZ \
			-F tid,cpu,ip,addr 2>/dev/null |
			tr -d '[]' | awk '{ print $1, $2 + 0, $3, $5 }'))" same
}

# helpers NAME...: build these programs of the tests, beside cstrace.
helpers()
{
	flock "${program%/*}" make -s -C "$top/tools/cstrace" O="${program%/*}" "${@/#/${program%/*}/}"
}

# oracle NAME RECORDING...: OpenCSD finds the same packets and ranges in them.
oracle()
{
	helpers oracle
	tap_like "$1" "$("${program%/*}/oracle" symfs "${@:2}" 2>&1)" \
		'^[1-9][0-9]* packets and [1-9][0-9]* ranges agree$'
}

# run_fuzzer TARGET OPTION...: run libFuzzer, under ASan and UBSan, from the files in corpus.
run_fuzzer()
{
	local out=$build/host/cstrace-fuzz

	mkdir -p "$out"
	flock "$out" make -s -C "$top/tools/cstrace" -j"$(nproc)" O="$out" CC=clang "$out/$1" \
		CFLAGS='-O1 -g -fsanitize=fuzzer-no-link,address,undefined -fno-sanitize-recover=all' ||
		return
	"$out/$1" -close_fd_mask=2 -timeout=120 "${@:2}" corpus 2>fuzz.log || {
		tail -n 40 fuzz.log
		return 1
	}
}
