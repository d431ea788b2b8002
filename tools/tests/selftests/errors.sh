#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# Each refusal has its errno and one log line that names the cause.
#
# Some cases need a machine with a defect, and are run only when named. They
# take the CPU from a variable: NO_TRACER, NO_SINK, FUSED, CLAIMED, CLAIMED_SINK
# (a CPU behind that sink), or LACKING, which lists options that the tracers lack.
#
# test:
# test: in_use --board juno-r1
# test: lacking,no_tracer,no_sink,fused,claimed @defects
# soak: --kernel {lts,latest,rt,16k} --perf latest
# soak: unknown_sink,unknown_bits,unreachable,untraced,filters,flood @{server,v9}
# soak: @{sysreg,ampere}

# shellcheck source=tools/tests/selftests/lib/test.sh
. "$(dirname "$0")/lib/test.sh"

case_unknown_sink()
{
	refused "unknown sink" "open ENXIO" 'unknown sink 0x1234' sinkid=0x1234
	tap_is "a known sink is accepted" "$(try-event -s "$sink")" ok
}

case_unknown_bits()
{
	refused "unknown option" "open EINVAL" 'unknown bits 0x10000000000 in config' -b 40
	refused "configid" "open EOPNOTSUPP" 'configid' configid=1
}

case_unreachable()
{
	have "$stranger" "a CPU that cannot reach $sink" || return
	refused "unreachable sink" "open ENXIO" "CPU $stranger cannot reach sink $sink" -c "$stranger" -s "$sink"

	mark_log
	tap_is "perf fails too" "$("$PERF" record -o refused -e "cs_etm/@$sink/u" -C "$stranger" \
		true >/dev/null 2>&1 || echo failed)" failed
	tap_is "perf's retries add no lines" "$(new_log | wc -l)" 1
}

# A thread goes on across a CPU that cannot be traced, and the gap is told.
case_untraced()
{
	local runs=$(($(<"$pmu/untraced_runs")))

	have "$stranger" "a CPU that cannot reach $sink" || return
	choose_count 2000
	mark_log
	record untraced -e "cs_etm/@$sink/u" --per-thread -- "$workload" \
		"loop=$n" "on=$stranger" "loop_b=$n" sleep=1 "on=$first" "loop_c=$n"
	decoded "untraced CPU: trace goes on after it" = "$n 0 $n" turns untraced spin spin_b spin_c
	decoded "untraced CPU: cstrace check tells" '=~' "gap cpu=$stranger .*no path.*status 1\$" verdict untraced
	tap_cmp "untraced CPU: its runs are counted" "$(<"$pmu/untraced_runs")" -ge $((runs + 2))
	tap_like "untraced CPU: one line names it" "$(new_log)" "^cs_etm: ${line}CPU $stranger:$line\$"
}

case_filters()
{
	local pairs=$(($(<"$pmu/cpu$first/trcidr/trcidr4") & 0xf)) list=() i

	for ((i = 0; i <= pairs; i++)); do
		list+=("filter $((0x1000 * (i + 1)))/16@$workload")
	done
	refused "one filter too many" "filter E2BIG" "too many filters" -f "$(IFS=,; echo "${list[*]}")"
	tap_is "as many filters as comparators" "$(IFS=,; try-event -f "${list[*]:1}")" ok
}

case_memory()
{
	have "$([[ $sink == tmc_etr* ]] && echo "$sink")" "an ETR" || return
	set_until_done "$devices/$sink/buffer_size" 1G
	refused "no memory" "open ENOMEM" "$sink.*buffer_size" -c "$first"
}

# Over several of the periods after which root may log again.
case_flood()
{
	local i

	set_until_done /proc/sys/kernel/perf_event_paranoid 2
	mark_log
	for i in {1..40}; do
		setpriv --reuid 65534 --regid 65534 --clear-groups try-event "sinkid=$i"
		((i % 20)) || sleep 6
	done >answers
	tap_is "a user is refused 40 times" "$(grep -c ENXIO answers)" 40
	tap_cmp "and can add no more than 20 lines to the log" "$(new_log | wc -l)" -le 20
	refused "root, after that" "open ENXIO" 'unknown sink 0x1234' sinkid=0x1234
}

case_lacking()
{
	local option

	: "${LACKING:?}"
	for option in ${LACKING//,/ }; do
		refused "a tracer without $option" "open EOPNOTSUPP" "$option" -c "$first" "$option"
		refused "$option, per-thread" "open EOPNOTSUPP" "$option" "$option"
	done
}

case_no_tracer()
{
	refused "no tracer" "open ENODEV" "CPU ${NO_TRACER:?} has no tracer" -c "$NO_TRACER"
}

case_no_sink()
{
	refused "no sink" "open ENODEV" "CPU ${NO_SINK:?} reaches no sink" -c "$NO_SINK"
}

case_fused()
{
	refused "fused off" "open EACCES" "fused off.* etm${FUSED:?}" -c "$FUSED"
}

case_claimed()
{
	refused "claimed tracer" "open EBUSY" "etm${CLAIMED:?} .*debugger" -c "$CLAIMED"
	refused "claimed sink" "open EBUSY" "${default_sink[${CLAIMED_SINK:?}]} .*debugger" \
		-c "$CLAIMED_SINK"
}

# An ETF cannot be one recording's sink and a link in another's path.
case_in_use()
{
	local near far

	read -r near far _ <<<"${reaches[first]}"
	have "${sibling:+$far}" "two CPUs that reach one sink through another" || return
	choose_count 2000
	make_gates a
	start_recording in_use -e "cs_etm/@$near/u" --per-thread -- "$workload" \
		"loop=$n" tid=a.at read=a.go "loop=$n"
	await a
	refused "in use for another sink" "open EBUSY" "$near" -c "$sibling" -s "$far"
	release a
	finish_recording in_use "$recorder"
	decoded "the recording that had it is whole" = $((2 * n)) turns in_use spin
}

run_cases 'unknown_sink unknown_bits unreachable untraced filters memory flood' "$@"
