# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash disable=SC2154 # lib.sh sets the variables
# cstrace last, for a stripped program at a random address whose snapshot has wrapped.

# at TAG: the place in crash.c of the line with this comment, as a pattern.
at()
{
	echo "at [^ ]*/crash.c:$(grep -n "/\\* $1 " "$jobs/programs/crash.c" | cut -d: -f1)"
}

nl=$'\n'
ending=$(<crash/crash.out)
tap_like "last: the snapshot wrapped, and that is said first" "$ending" \
	'warning: the trace has [0-9]+ gap.*thread [0-9]+ \(crash\)'
tap_like "last: the gap is what was overwritten" "$(reads check crash/perf.data)" ': overwritten: '
tap_like "last: the fault, in val(), inlined in walk(), called from main()" "$ending" \
	"a data fault at (0x[0-9a-f]+), instruction [0-9a-f]{8}: ldr [^$nl]*$nl call stack:$nl  #0 +\\1 val $(at FAULT)$nl +inlined in walk\\+0x[0-9a-f]+ $(at INLINED)$nl  #1 +0x[0-9a-f]+ main\\+0x[0-9a-f]+ $(at CALLER)$nl last steps"

[[ $ending =~ instruction\ ([0-9a-f]{8}).*#0[^$nl]*$nl\ +inlined\ in\ walk\+(0x[0-9a-f]+) ]]
walk=0x$(aarch64-linux-gnu-nm crash.full | awk '$3 == "walk" { print $1 }')
tap_like "last: the instruction is the load at that place" \
	"$(aarch64-linux-gnu-objdump -d --start-address=$((walk + ${BASH_REMATCH[2]:-0})) crash.full |
		grep -m1 '^ ')" "${BASH_REMATCH[1]:-none}"$' \tldr\tw[0-9]+, \\[x[0-9]+, #8\\]'
tap_is "last: -n says how many steps" \
	"$(for n in 1 3 40; do
		reads last -n $n crash/perf.data | sed -n '/last steps/,$p' | grep -c '^ *0x'
	done | xargs)" '1 3 40'
tap_like "last: the steps lead up to the fault" "$(reads last -n 8 crash/perf.data)" \
	"last steps.* val at [^$nl]*$nl +inlined in walk[^$nl]*\$"

tap_like "last: a wild call gives the bad address, and the caller's line" "$(reads last wild.data)" \
	"an instruction fault at 0x41414140$nl.*#0 +0x41414140 where no code is known$nl  #1 +0x[0-9a-f]+ wild\\+0x[0-9a-f]+ $(at WILD)$nl  #2 +0x[0-9a-f]+ main\\+"
tap_is "last: each thread that ended well ends in a system call" \
	"$(reads last coverage/perf.data | grep -c '^thread .*: a system call at .*instruction d4000001: svc #0$')" 3
tap_like "last: a thread that crashed comes before its parent" \
	"$(reads last family.data | grep '^thread' | xargs)" '^thread [0-9]+ .crash.*fault.* thread .*system call'
