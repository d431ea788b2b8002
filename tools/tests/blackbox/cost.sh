#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# How much the black box slows a job that is nearly all kernel, by the board's clock.
# The job lasts for longer than the time between two updates of the copy of the code.
#
# bench: {duo,v9:4}+idle
set -euo pipefail

# shellcheck source=tools/tests/bench/lib.sh
. "$(dirname "$0")/../bench/lib.sh"

# shellcheck disable=SC2016 # for the guest
job='job()
{
	for ((i = 0; i < 310; i++)); do
		begin=${EPOCHREALTIME/.}
		dd if=/dev/zero of=/dev/null bs=1 count=1000 status=none
		busy=$((busy + ${EPOCHREALTIME/.} - begin))
		read -rt 0.1 <>/tmp/pause
	done
	echo "figure $1 $busy"
	busy=0
}
mkfifo /tmp/pause
job off && cstrace blackbox start && job on'

note_figures own < <("$top/tools/board/csboard" run --board "$1" \
	--append reserve_mem=96M:2M:csperf -- bash -c "$job")
heading "Time, over that without the black box, on $1"
row "310 runs of dd bs=1" %.3f "${figure[own.on]} / ${figure[own.off]}"
target "at most 3% slower" "${figure[own.on]} <= 1.03 * ${figure[own.off]}"
tap_done
