#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# Hardware that misbehaves. FAULTS lists KIND:DEVICE pairs, each of which the
# board must have while a file of that name is in FAULT_DIR.
#
# test: @faulty
# soak: @faulty @full --append dma_debug=off

# shellcheck source=tools/tests/selftests/stress/lib/stress.sh
. "$(dirname "$0")/lib/stress.sh"

# Sets cpu to one that needs the device, and other to one that does not.
choose_sides()
{
	local n

	cpu='' other=''
	for n in "${cpus[@]}"; do
		if [[ $1 == "etm$n" || $1 == "${default_sink[n]}" ]]; then
			cpu=$n
		fi
	done
	for n in "${cpus[@]}"; do
		[[ ${default_sink[n]} == "${default_sink[cpu]}" ]] || other=$n
	done
}

# The fault comes and goes while the thread is on the other sink. A device that
# has failed is left alone for a tenth of a second.
during_recording()
{
	local file=$FAULT_DIR/${1/:/-} device=${1#*:} cpu other

	choose_sides "$device"
	mark_log
	records "$1: a flagged gap; the other sink goes on, and this one recovers" \
		'exact exact (none|exact|[0-9/]+) exact exact gap:fault' \
		thread "$cpu" "$other" "create=$file" sleep=50 "$cpu" "$other" "remove=$file" \
		sleep=300 "$cpu"
	logged "$1: one line names the device" "$device "
}

case_recording()
{
	local fault

	have "${FAULTS-}" "a board with faults" || return 0
	for fault in ${FAULTS//,/ }; do
		[[ $fault == overflow:* ]] || during_recording "$fault"
	done
	all_well faults
}

# A tracer tells of an overflow only in its trace, so it is the decoder that flags it.
case_overflow()
{
	local cpu file

	[[ ${FAULTS-} =~ overflow:etm([0-9]+) ]]
	cpu=${BASH_REMATCH[1]-} file=$FAULT_DIR/overflow-etm${BASH_REMATCH[1]-}
	have "$cpu" "a tracer that overflows" || return 0
	touch "$file"
	record overflow -e cs_etm//u --per-thread -- "$workload" "on=$cpu" calls=20000
	rm "$file"
	decoded "overflow: cstrace flags the gap" '=~' "gap cpu=$cpu [^:]*: overflow.*status 1\$" \
		verdict overflow
	all_well overflow
}

# A device that reads as all zeros or all ones from the start.
case_dead()
{
	local fault file device hardware driver cpu other

	have "${FAULTS-}" "a board with faults" || return 0
	for fault in ${FAULTS//,/ }; do
		[[ $fault == zeros:* || $fault == ones:* ]] || continue
		file=$FAULT_DIR/${fault/:/-} device=${fault#*:}
		hardware=$(realpath "$devices/$device/..")
		driver=$(realpath "$hardware/driver")
		choose_sides "$device"

		touch "$file"
		sleep 0.2
		mark_log
		records "$fault: an event is refused" 'refused EIO' cpu "$cpu"
		logged "$fault: one line says so" "$device does not respond"
		echo "${hardware##*/}" >"$driver/unbind"
		echo "${hardware##*/}" 2>/dev/null >"$driver/bind"
		tap_check "$fault: the device is not bound again" test ! -e "$devices/$device"
		rm "$file"
		sleep 0.2
		echo "${hardware##*/}" >"$driver/bind"
	done
	all_well "dead devices"
}

run_cases 'recording dead overflow' "$@"
