#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# irqs-off.sh [PATTERN]
# The longest stretch that the drivers run with interrupts off, by the size of the
# AUX buffer. Spinning on another CPU or a device is shown apart, after a "+".
#
# bench:
set -euo pipefail

# shellcheck source=tools/tests/bench/lib.sh
. "$(dirname "$0")/lib.sh"

sizes=(256K 4M 32M)

# masked DRIVERS BOARD CASE...: one boot. Sets figure[DRIVERS.CASE.SIZE.{work,spin}].
masked()
{
	local log=$scratch/log name work spin status=0

	in_guest "--kernel ${KERNEL:-lts} --stats $scratch/stats --drivers $1 --board $2" \
		bench/masked.sh "${sizes[*]}" "${@:3}" >"$log" || status=$?
	tap_is "$1, $2: the guest ends well" $status 0
	tap_relay "$1, $2" grep -v '^masked ' "$log"
	while read -r name work spin; do
		figure[$1.$name.work]=$work figure[$1.$name.spin]=$spin
	done < <(paste <(sed -n 's/^masked //p' "$log") \
		<(awk '$1 == "mark" && marks++ % 2 { print $6, $7 }' "$scratch/stats"))
}

cell()
{
	if [[ -v figure[$1.work] ]]; then
		echo "${figure[$1.work]}+${figure[$1.spin]}"
	else
		echo -
	fi
}

# rows TITLE BOARD CASE...: $compared, if set, is the one case that mainline runs.
rows()
{
	local name size small usual

	[[ $2 =~ $pattern ]] || return 0
	figure=()
	masked own "${@:2}"
	masked mainline "$2" "${compared:-${@:3}}"
	printf '# %-50s %14s %14s\n' "$1, on a model with kernel ${KERNEL:-lts}" ours mainline
	for name in "${@:3}"; do
		for size in "${sizes[@]}"; do
			printf '# %-50s %14s %14s\n' "Instructions with interrupts off: $name, $size" \
				"$(cell "own.$name.$size")" "$(cell "mainline.$name.$size")"
		done
	done
	# Where trace is copied, the figure follows how much of a burst one look finds.
	for name in "${@:3}"; do
		small=${figure[own.$name.256K.work]} usual=${figure[own.$name.4M.work]}
		target "$2, $name: the measure sees our code" "$small > 0"
		target "$2, $name: the largest buffer takes under twice the longer of the others" \
			"${figure[own.$name.32M.work]} < 2 * ($small > $usual ? $small : $usual)"
	done
}

pattern=${1-}
rows "An ETR" duo alone snapshot shared
rows "An ETR that is not coherent" duo+noncoherent alone
# With the in-tree drivers, a snapshot of a TRBE does not end on the board.
compared=alone rows "A TRBE" v9:2 alone snapshot
tap_done
