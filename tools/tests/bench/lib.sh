# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# For the benchmarks of the drivers, which run recording.sh's cases in a guest.
# KERNEL chooses the kernel. Documentation/performance.rst gives the method.

# shellcheck source=tools/tests/lib/on-board.sh
. "${BASH_SOURCE[0]%/*}/../lib/on-board.sh"
# shellcheck source=tools/tests/selftests/lib/decode.sh
. "$top/tools/tests/selftests/lib/decode.sh"

declare -A figure

# calculate FORMAT EXPRESSION
calculate()
{
	awk "BEGIN { printf \"$1\", ($2) }"
}

# switch_costs LOG STATS: what passes between two stamps. For instructions take
# the median, which leaves out timer ticks.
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

# note_figures NAME: sets figure[NAME.*] from the "figure" lines of standard input.
note_figures()
{
	local name value

	while read -r _ name value; do
		figure[$1.$name]=$value
	done < <(sed -n '/^figure /p')
}

# collect NAME 'CSBOARD_OPTION...' SCRIPT ARG...: one boot, whose output is left in
# $scratch/log. Sets figure[NAME.*].
collect()
{
	local status=0

	in_guest "--kernel ${KERNEL:-lts} $2" "${@:3}" >"$scratch/log" || status=$?
	tap_is "$1: the guest ends well" $status 0
	tap_relay "$1" grep -vE '^(figure|stamps|masked) ' "$scratch/log"
	note_figures "$1" <"$scratch/log"
}

# measure NAME 'CSBOARD_OPTION...' CASE...: the same, for cases of recording.sh.
measure()
{
	local value fields

	collect "$1" "--stats $scratch/stats $2" bench/recording.sh "${@:3}"
	note_figures "$1" < <(switch_costs "$scratch/log" "$scratch/stats")

	[[ -e $recordings/expected ]] || return 0
	while IFS=$'\t' read -ra fields; do
		value=$(cd "$recordings" && "${fields[@]:4}" 2>/dev/null)
		verdict "$recordings/${fields[5]}" | awk -F ': ' -v run="$1, ${fields[1]##* }" '
			/^gap/ { n[$2]++ }
			END { for (cause in n) print "# " run ": " n[cause] " x " cause }'
		figure[$1.${fields[1]##* }]="100 * (${value// / + }) / ${fields[3]}"
	done <"$recordings/expected"
}

# heading WHAT
heading()
{
	printf '# %-56s %10s %10s\n' "$1, on a model with kernel ${KERNEL:-lts}" ours mainline
}

# row TITLE FORMAT OURS [MAINLINE]
row()
{
	local mainline=-

	[[ -z ${4-} ]] || mainline=$(calculate "$2" "$4")
	printf '# %-56s %10s %10s\n' "$1" "$(calculate "$2" "$3")" "$mainline"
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

# decoded_row TITLE CASE: which must be whole for our drivers.
decoded_row()
{
	row "Decoded: $1" %.1f%% "${figure[own.$2]}" "${figure[mainline.$2]}"
	target "$2: everything decodes" "${figure[own.$2]} == 100"
}

# accesses_row TITLE CASE
accesses_row()
{
	row "$1" %.1f "${figure[own.$2.accesses]}" "${figure[mainline.$2.accesses]}"
}

# instructions_row TITLE CASE [DUMMY_CASE]
instructions_row()
{
	row "$1" %.0f "$(extra own "${@:2}")" "$(extra mainline "${@:2}")"
}

# switch_targets CASE [DUMMY_CASE]: for a recording with a buffer for each CPU.
switch_targets()
{
	target "$1: at most a sixth of mainline's register accesses" \
		"${figure[own.$1.accesses]} > 0 && 6 * ${figure[own.$1.accesses]} <= ${figure[mainline.$1.accesses]}"
	target "$1: at most two thirds of its kernel instructions" \
		"3 * $(extra own "$@") <= 2 * $(extra mainline "$@")"
}

# The rows and targets of a switch that an ETR and a TRBE have in common.
# shellcheck disable=SC2034 # for the benchmarks
switch_cases=(dummy switch attached_dummy attached thread_dummy thread_switch)
switch_rows()
{
	accesses_row "Register accesses per switch" switch
	accesses_row "  with -p, for two switches" attached
	accesses_row "  with --per-thread" thread_switch
	instructions_row "Kernel instructions per switch, above a dummy event" switch
	instructions_row "  with -p, for two switches" attached attached_dummy
	instructions_row "  with --per-thread" thread_switch thread_dummy

	switch_targets switch
	switch_targets attached attached_dummy
	target "with --per-thread: fewer register accesses than mainline" \
		"${figure[own.thread_switch.accesses]} < ${figure[mainline.thread_switch.accesses]}"
	target "with --per-thread: fewer kernel instructions than mainline" \
		"$(extra own thread_switch thread_dummy) < $(extra mainline thread_switch thread_dummy)"
}

copied_row()
{
	row "Bytes copied by the CPU, of ${figure[own.copied.of]}" %.0f "${figure[own.copied.bytes]}"
	target "no byte is copied" "${figure[own.copied.of]} > 0 && ${figure[own.copied.bytes]} == 0"
}
