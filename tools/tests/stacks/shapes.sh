# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash disable=SC2154 # lib.sh sets the variables
# Fibers, long unwinds, emulated instructions, and time in which a function did not run.

# timed NAME SYMBOL FILTER: what jq makes of the symbol's calls.
timed()
{
	reads calls --json --symbol "$2" "$1.data" | jq -r "$3" | xargs
}

# stacks_of SYMBOL: its stacks, from the function that main() called.
stacks_of()
{
	reads export --format folded shapes.data | sed -n "s/.*;main;\\(.*;$1\\) [0-9]*\$/\\1/p" | sort | xargs
}

tap_is "fibers: a call that yields is one call" \
	"$(timed shapes request '.calls, .recursive, .left_out, .doubted')" '10 0 1 0'
# On a busy host the board's clock may stand still for the whole of a short call.
tap_is "fibers: its time away is a figure of its own" \
	"$(timed shapes request '[.slowest[].away["[suspended]"] > 0] | any')" true
tap_is "fibers: the slowest call differs from the median in spin()" \
	"$(timed shapes request '.against_median[0].function, .worst_running > 20 * .median_running')" 'spin true'
tap_is "fibers: calls that cannot be told apart are in doubt" "$(timed shapes chore '.calls, .doubted')" '20 20'
tap_like "fibers: and the text says so" "$(reads calls --symbol chore shapes.data)" \
	'in doubt, as other calls waited at the same place: 20'
tap_is "fibers: a stack starts where its fiber does" \
	"$(reads export --format folded shapes.data | grep -E 'request;spin ' | grep -cE '^([^;]*;)?serve;')" 1
reads timeline shapes.data -o shapes.json
tap_is "fibers: each has a row in the timeline" \
	"$(jq -r '.traceEvents[] | select(.ph == "M") | .args.name' shapes.json | xargs)" \
	'shapes fiber 1 fiber 2 fiber 3'

tap_is "an exception, a longjmp and an emulated instruction leave the right stack" "$(stacks_of leaf)" \
	'catcher;leaf host;leaf jumper;jumper;jumper;leaf probe;leaf'
tap_is "a call that catches from 1,500 frames up is whole" "$(timed shapes catcher '.calls, .left_out')" '1 0'

tap_is "and a function at that depth has all its callees" \
	"$(reads profile --json --inclusive shapes.data | jq '.rows[] | select(.function == "__cxa_throw").inclusive')" \
	"$(reads profile --json --inclusive --symbol __cxa_throw shapes.data | jq .total)"
tap_is "a cold landing pad, a vfork and a switch by a function with a frame leave the right stack" \
	"$(reads export --format folded strays.data | sed -n 's/.*;main;//; s/;leaf [0-9]*$//p' | sort | xargs)" \
	'keeper;keeper.cold run_errands;errand spawn'
tap_is "whose fiber has its own calls" "$(timed strays errand '.calls, .left_out, .doubted')" '5 1 0'
tap_is "a return to another than the caller casts doubt on the calls in hand" \
	"$(timed strays outer '.calls, .doubted') $(timed strays keeper '.calls, .doubted')" '1 1 1 0'
gives "and a report warns of it" 0 'after 1 jump, the trace does not tell which call went on' \
	cstrace export strays --format folded

tap_is "inlined: each call of each copy counts, with its callees" \
	"$(timed shapes folded_in '.calls, .left_out, .worst_running > .median_running')" '20 0 true'
tap_is "inlined: the profile has the same calls, with stacks or without" \
	"$(for option in '' --inclusive; do
		reads profile --json --symbol folded_in $option shapes.data | jq -c '.rows[] | [.instructions, .calls]'
	done | uniq | sed 's/.*,//')" '20]'

tap_is "timeline: JSON is in real time, and keeps UTF-8" \
	"$(jq -r '.otherData.clock, ([.traceEvents[] | select(.name == "café_日") | .ts] |
		.[1] - .[0] | . >= 20000 and . < 2e6)' shapes.json | xargs)" 'real true'
reads timeline --format perfetto shapes.data -o shapes.pftrace
tap_is "timeline: Perfetto's format has the same tree" \
	"$(perfetto_events shapes.pftrace | grep -v caf | cksum)" "$(json_events shapes.json | grep -v caf | cksum)"
mkdir -p odd/share
cp -a symfs/{bin,lib,usr,'[vdso]'} odd
aarch64-linux-gnu-objcopy --redefine-sym $'probe=a"\\\xff\xc3(\xed\xa0\x80\xc2\x9b\x1bé' shapes odd/share/shapes
tap_is "timeline: bytes that are no UTF-8, or steer a terminal, are replaced" \
	"$(reads timeline --symfs odd shapes.data | iconv -f UTF-8 -t UTF-8 |
		jq -r '.traceEvents[] | select(.ph == "B" and .name[:2] == "a\"").name')" 'a"\??(??????é'

# On the board an instruction takes 4 ns. Its clock may lag by 0.5 ms, which is 6% of a call.
own=$((4 * $(reads profile --csv --symbol spin crowd.data | total) / 20))
tap_is "time away: threads that share CPUs and a sink spend much of their calls in interrupts" \
	"$(timed crowd busy '.calls, .slowest[0].away["[kernel: interrupt]"] > .worst / 4')" '20 true'
running=$(timed crowd busy .median_running)
tap_cmp "time away: and none of it is their own" "$running" -le $((own * 110 / 100))
tap_cmp "time away: nor does it take their own" "$running" -ge $((own * 2 / 3))
tap_diag "$running ns, for $own ns of instructions"
