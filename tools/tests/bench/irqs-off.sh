#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# irqs-off.sh [BOARD_PATTERN [CASE...]]
# The longest stretch that the drivers run with interrupts off, by the size of the
# AUX buffer. Spinning on another CPU or a device is shown apart, after a "+".
# DRIVERS=own leaves out the in-tree drivers.
#
# bench:
set -euo pipefail

# shellcheck source=tools/tests/bench/lib.sh
. "$(dirname "$0")/lib.sh"

sizes=(64K 4M 32M)
most=100000

# masked DRIVERS BOARD CASE...: one boot. Sets figure[DRIVERS.CASE.SIZE.{work,spin}].
masked()
{
	local name work spin

	collect "$1, $2" "--stats $scratch/stats --drivers $1 --board $2" \
		bench/masked.sh "${sizes[*]}" "${@:3}"
	while read -r name work spin; do
		figure[$1.$name.work]=$work figure[$1.$name.spin]=$spin
	done < <(paste <(sed -n 's/^masked //p' "$scratch/log") \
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

# rows TITLE BOARD 'CASE...' 'CASE...': mainline runs only the first list.
rows()
{
	local name size cases

	[[ $2 =~ $pattern ]] || return 0
	figure=()
	read -ra cases <<<"$3"
	[[ ${DRIVERS-} == own ]] || masked mainline "$2" "${cases[@]}"
	read -ra cases <<<"${chosen:-$3 $4}"
	masked own "$2" "${cases[@]}"
	printf '# %-56s %14s %14s\n' "$1, on a model with kernel ${KERNEL:-lts}" ours mainline
	for name in "${cases[@]}"; do
		for size in "${sizes[@]}"; do
			printf '# %-56s %14s %14s\n' "Instructions with interrupts off: $name, $size" \
				"$(cell "own.$name.$size")" "$(cell "mainline.$name.$size")"
		done
	done
	for name in "${cases[@]}"; do
		for size in "${sizes[@]}"; do
			target "$2, $name, $size: we work for at most $most" \
				"${figure[own.$name.$size.work]} > 0 && ${figure[own.$name.$size.work]} <= $most"
		done
	done
}

pattern=${1-} chosen=${*:2}
rows "An ETR" duo 'thread thread_snapshot shared' 'shared_snapshot owners owners_snapshot'
rows "An ETR that is not coherent" duo+noncoherent thread 'thread_snapshot shared owners'
# With the in-tree drivers, a snapshot of a TRBE does not end on the board.
rows "A TRBE" v9:2 'cpu thread' 'cpu_snapshot thread_snapshot'
tap_done
