#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# Call stacks, and the reports that stand on them. SEEDS is the number of random programs,
# from SEED on, and RUNS that of each kind of crash. The arguments are csboard's; the
# tracers must count by perf's clock.
#
# test: SEED=1 SEEDS=3 RUNS=1 --board duo+sysreg
# soak: SEEDS=50 RUNS=20 --board duo+sysreg
# soak: SEEDS=50 RUNS=20 --board v9:4
set -uo pipefail

# shellcheck source=tools/tests/jobs/lib.sh
. "$(dirname "$(realpath "$0")")/../jobs/lib.sh"
restart_inside "$@"

here=$top/tools/tests/stacks
first_seed=${SEED:-$RANDOM}
seeds=$(seq "$first_seed" $((first_seed + ${SEEDS:-3} - 1)))
runs=${RUNS:-1}
nl=$'\n'

# shellcheck disable=SC2317 # tap_check calls it
build_programs()
{
	local cc='aarch64-linux-gnu-g++ -O2 -Wall -Werror' from=$here/programs number

	for number in 1 2; do
		$cc -DPLUGIN="$number" -shared -fPIC -o "tangle-$number.so" "$from/tangle.cc" || return
	done
	for number in $seeds; do
		$cc -DSEED="$number" -rdynamic -o "tangle-seed$number" "$from/tangle.cc" || return
	done
	$cc -g -o shapes "$from/shapes.cc" &&
		$cc -O0 -o strays "$from/strays.cc" &&
		${cc/g++/gcc} -O0 -g -o old "$from/tallied.c" &&
		{ printf '\n\n'; sed 's/^#define TURNS.*/#define TURNS 200/' "$from/tallied.c"; } >tallied.c &&
		${cc/g++/gcc} -O0 -g -o new tallied.c &&
		${cc/g++/gcc} -g -o optimised "$from/tallied.c" &&
		$cc -g -o ends "$from/ends.cc"
}

# near NAME NUMBER RIGHT PERCENT
near()
{
	tap_cmp "$1, within $4%" $((100 * (${2:-0} > $3 ? $2 - $3 : $3 - ${2:-0}))) -le $(($3 * $4))
	tap_diag "$2 for $3"
}

set_up_jobs stacks
cp "$here/guest-stacks.sh" .
tap_check "the programs build" build_programs
tap_check "the guest records" boot --timeout 3000 "$@" -- ./guest-stacks.sh "$runs"

all=0 agreed=0
for seed in $seeds; do
	reads timeline "tangle-seed$seed.data" | grep -F -e '"void f<' -e '"run_round' -e '"gap' >tangle.json
	read -r calls right wrong missed < <(awk -f "$here/tangle.awk" "tangle-seed$seed.out" tangle.json)
	tap_is "seed $seed: of $calls calls, none has a wrong stack or is missed" "$wrong $missed" '0 0'
	all=$((all + calls)) agreed=$((agreed + right))
done
tap_cmp "and at least half are after no gap" $((2 * agreed)) -gt $all
tap_diag "$agreed of $all"

# shellcheck source=tools/tests/stacks/shapes.sh
. "$here/shapes.sh"
# shellcheck source=tools/tests/stacks/weights.sh
. "$here/weights.sh"
# shellcheck source=tools/tests/stacks/seeing.sh
. "$here/seeing.sh"
# shellcheck source=tools/tests/stacks/ends.sh
. "$here/ends.sh"
tap_done
