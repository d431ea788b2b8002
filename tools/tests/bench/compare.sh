#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# What a recording costs and loses, with our drivers beside the in-tree ones.
# KERNEL chooses the kernel. Documentation/performance.rst gives the method.
#
# bench:
set -euo pipefail

# shellcheck source=tools/tests/lib/on-board.sh
. "$(dirname "$0")/../lib/on-board.sh"

# shellcheck source=tools/tests/selftests/lib/decode.sh
. "$top/tools/tests/selftests/lib/decode.sh"

declare -A figure

# calculate FORMAT EXPRESSION
calculate()
{
	awk "BEGIN { printf \"$1\", ($2) }"
}

# switch_costs LOG STATS: what passes between two stamps. For instructions take
# the median, as timer ticks come by the host's clock and so follow its load.
switch_costs()
{
	gawk '$1 == "stamps" { name[++cases] = $2; count[cases] = $3 }
	      $1 != "mark" { next }
	      !seen++ { current++; accesses = $4 + $5 }
	      seen > 1 { cost[seen] = $3 - instructions }
	      { instructions = $3 }
	      seen == count[current] {
		n = asort(cost)
		print "figure", name[current] ".instructions", cost[int(n / 2)]
		print "figure", name[current] ".accesses", ($4 + $5 - accesses) / n
		seen = 0
		delete cost
	      }' "$@"
}

# measure NAME 'CSBOARD_OPTION...' CASE...: one boot. Sets figure[NAME.*].
measure()
{
	local log=$scratch/log name value fields status=0

	in_guest "--kernel ${KERNEL:-lts} --stats $scratch/stats $2" bench/recording.sh "${@:3}" \
		>"$log" || status=$?
	tap_is "$1: the guest ends well" $status 0
	tap_relay "$1" grep -vE '^(figure|stamps) ' "$log"
	while read -r _ name value; do
		figure[$1.$name]=$value
	done < <(sed -n '/^figure /p' "$log"; switch_costs "$log" "$scratch/stats")

	[[ -e $recordings/expected ]] || return 0
	while IFS=$'\t' read -ra fields; do
		value=$(cd "$recordings" && "${fields[@]:4}" 2>/dev/null)
		verdict "$recordings/${fields[5]}" | awk -F ': ' -v run="$1, ${fields[1]##* }" '
			/^gap/ { n[$2]++ }
			END { for (cause in n) print "# " run ": " n[cause] " x " cause }'
		figure[$1.${fields[1]##* }]="100 * (${value// / + }) / ${fields[3]}"
	done <"$recordings/expected"
}

# row TITLE FORMAT OURS [MAINLINE]
row()
{
	local mainline=-

	[[ -z ${4-} ]] || mainline=$(calculate "$2" "$4")
	printf '# %-52s %10s %10s\n' "$1" "$(calculate "$2" "$3")" "$mainline"
}

# target NAME CONDITION
target()
{
	tap_is "$1" "$(calculate %d "$2")" 1
}

# extra NAME CASE [DUMMY_CASE]: the kernel instructions of a switch, above a dummy event's.
extra()
{
	echo "(${figure[$1.$2.instructions]} - ${figure[$1.${3-dummy}.instructions]})"
}

switches=(dummy switch large_buffer switch_records thread_dummy thread_switch)
measure own '' "${switches[@]}" calls loop three copied
measure mainline '--drivers mainline' "${switches[@]}" calls loop three
measure own8 '--board clusters:4x2' dummy switch

printf '# %-52s %10s %10s\n' "Counts on a model, kernel ${KERNEL:-lts}" ours mainline
row "Decoded: 6 million calls, 512 KiB buffer" %.1f%% "${figure[own.calls]}" \
	"${figure[mainline.calls]}"
row "Decoded: 100 million turns, default buffer" %.1f%% "${figure[own.loop]}" \
	"${figure[mainline.loop]}"
row "Decoded: three busy CPUs on two sinks" %.1f%% "${figure[own.three]}" \
	"${figure[mainline.three]}"
row "Register accesses per switch" %.1f "${figure[own.switch.accesses]}" \
	"${figure[mainline.switch.accesses]}"
row "  with --per-thread" %.1f "${figure[own.thread_switch.accesses]}" \
	"${figure[mainline.thread_switch.accesses]}"
row "Kernel instructions per switch, above a dummy event" %.0f "$(extra own switch)" \
	"$(extra mainline switch)"
row "  with a 64 MiB buffer" %.0f "$(extra own large_buffer)" "$(extra mainline large_buffer)"
row "  with 8 CPUs, not 4" %.0f "$(extra own8 switch)"
row "  with perf's switch records, which the dummy lacks" %.0f "$(extra own switch_records)" \
	"$(extra mainline switch_records)"
row "  with --per-thread" %.0f "$(extra own thread_switch thread_dummy)" \
	"$(extra mainline thread_switch thread_dummy)"
row "Bytes copied by the CPU, of ${figure[own.copied.of]}" %.0f "${figure[own.copied.bytes]}"

for name in calls loop three; do
	target "$name: everything decodes" "${figure[own.$name]} == 100"
done
for name in switch thread_switch; do
	target "$name: at most a sixth of mainline's register accesses" \
		"6 * ${figure[own.$name.accesses]} <= ${figure[mainline.$name.accesses]}"
done
target "kernel instructions: at most a third of mainline's" \
	"3 * $(extra own switch) <= $(extra mainline switch)"
target "with --per-thread: fewer than mainline's" \
	"$(extra own thread_switch thread_dummy) < $(extra mainline thread_switch thread_dummy)"
target "16 times the buffer costs under a tenth more" \
	"$(extra own large_buffer) < 1.1 * $(extra own switch)"
target "twice the CPUs cost under a tenth more" \
	"$(extra own8 switch) < 1.1 * $(extra own switch)"
target "no byte is copied" "${figure[own.copied.of]} > 0 && ${figure[own.copied.bytes]} == 0"
tap_done
