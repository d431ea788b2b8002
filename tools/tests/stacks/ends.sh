# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash disable=SC2154 # lib.sh sets the variables
# The verdict of cstrace last, while other threads are in page faults.

# at TAG: the place in ends.cc of the line with this comment, as a pattern.
at()
{
	echo "at [^ ]*/ends.cc:$(grep -n "/\\* $1 " "$here/programs/ends.cc" | cut -d: -f1)"
}

# ending MODE: what last says of the process that ran in that mode.
ending()
{
	reads last --pid "$(awk -v mode="$1" '$1 == mode { print $2 }' ends.out)" ends.data
}

blames='^thread [0-9]+ \(culprit\) ended process [0-9]+ by'
declare -A causes=(
	[fault]="a data fault in store $(at STORE)"
	[abort]="an abort \\(SIGABRT\\) in insist $(at INSIST)"
	[healthy]='a plain exit'
	[throw]="an uncaught exception \\(SIGABRT\\) in toss $(at TOSS)"
	[noexcept]="an uncaught exception \\(SIGABRT\\) in look_up $(at LOOK_UP)"
	[overflow]='a stack overflow in (odd|even) at [^ ]*'
	[trap]='a breakpoint in end[^ ]* at [^ ]*'
	[raising]="a data fault in store $(at STORE), which went to a handler"
	[exiting]="a data fault in store $(at STORE), which went to a handler"
	[recovering]='a plain exit'
)

for mode in fault abort healthy throw noexcept overflow trap raising exiting recovering; do
	tap_like "last: $mode" "$(ending $mode | head -n 1)" "$blames ${causes[$mode]}\$"
done
tap_like "last: a signal from outside has no culprit" "$(ending killed | head -n 1)" \
	'^the trace cannot tell what ended process [0-9]+: .*a signal from outside'
tap_like "last: a fault is said to rest on the lack of one" "$(ending fault | sed -n 2p)" \
	'^\(Trace shows no signals'
tap_like "last: among many processes, a crash comes first" "$(reads last ends.data | head -n 1)" \
	"$blames ${causes[fault]}\$"
tap_like "last: the instruction is disassembled" "$(ending fault)" \
	"a data fault at 0x[0-9a-f]+, instruction [0-9a-f]{8}: str w[0-9]+, \\[x[0-9]+\\]$nl"
tap_like "last: recursion is folded, with its caller under it" "$(ending overflow)" \
	"  #2 [^$nl]*$nl +#1 to #2 recur [0-9]{4} more times$nl(  #[^$nl]*$nl)?  #[0-9]+ +0x[0-9a-f]+ end\\+"
tap_like "last: the user's last steps are shown, however long libc ran on" "$(ending abort)" \
	"own code, the oldest first:$nl(   [^$nl]*$nl)* +0x[0-9a-f]+ insist[^ ]* $(at INSIST)$nl last steps"
tap_like "last: a fault that the program got over is still shown" "$(ending recovering)" \
	"a signal's handler ran next$nl call stack:$nl  #0 +0x[0-9a-f]+ store[^ ]* $(at STORE)"

for mode in fault abort healthy; do
	tap_is "last: $mode, in each of $runs snapshots" "$(for ((run = 0; run < runs; run++)); do
		reads last "$mode-$run.data" | head -n 1
	done | grep -cE "$blames ${causes[$mode]}\$")" "$runs"
done
tap_is "last: no thread of a healthy run is said to fault" \
	"$(for name in healthy-*.data; do reads last "$name"; done | grep -c '^thread.* fault')" 0
tap_diag "threads in a page fault at the end: $(for name in {fault,abort,healthy}-*.data; do
	reads last "$name"; done | grep -c 'waiting for a page')"
