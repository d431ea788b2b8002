# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash disable=SC2154 # lib.sh sets the variables
# cstrace calls and capture, and timelines in real time. The guest's clock follows its
# instructions to within a millisecond, so none of this depends on the host's load.

# rank N: the lines of the Nth slowest call.
rank()
{
	sed -n "/^#$1 /,/^\$/p" slow/slow-calls.out
}

# error N VERB: by how many percent that call differs from the server's own time.
error()
{
	rank "$1" | awk -v own="$(sed -n "s/^$2 for \\(.*\\) ns/\\1/p" slow/slow-calls.out)" '
		NR == 2 && $2 == "ms" { printf "%d\n", 100 * sqrt((1e6 * $1 / own - 1) ^ 2) }'
}

# The requests and triggers that begin, with runs of one name counted.
beginnings()
{
	awk '$2 == "B" && $4 ~ /^(request|flush_log|trigger)$/ { print $4 }' | uniq -c | xargs
}

tap_like "calls: the count, median and worst, in real units" "$(<slow/slow-calls.out)" \
	'request: 300 calls, median [0-9.]+ [nu]s, worst 2[0-9.]+ ms.*status 0$'
tap_like "calls: the slowest slept, in the kernel" "$(rank 1)" \
	' flush_log.* usleep.* (9[0-9]|100)\.[0-9]% +\[kernel: system call\]'
tap_like "calls: the next was in rehash" "$(rank 2)" ' (9[0-9]|100)\.[0-9]% +rehash'
tap_cmp "calls: the sleep is within 10% of the program's clock" "$(error 1 slept)" -lt 10
tap_cmp "calls: and so is the computation" "$(error 2 computed)" -lt 10
tap_like "calls: --timestamp-hz overrides perf's clock" \
	"$(reads calls --symbol request --timestamp-hz 1000 slow/perf.data)" 'worst [0-9.]+ s'
tap_like "calls: without timestamps the unit is instructions" \
	"$(reads calls --symbol shop::till::close names.data)" \
	$'1 call, median 8 instructions.*\n +2 instructions +25.0% +shop::till::open$'
gives "calls: a function that did not run" 1 'qsort did not run' \
	"$program" calls --symfs symfs --symbol qsort names.data
gives "calls: a name that nothing has" 2 'shop::till::close' \
	"$program" calls --symfs symfs --symbol shop::till::clos names.data
tap_is "calls: its times are on perf's clock, between the program's exec and its exit" \
	"$({ host_perf lts script -i slow/perf.data --itrace=e --show-task-events --ns -F time |
		awk '/COMM exec|EXIT/ { print $1 + 0 == 0 ? "" : $1, /EXIT/ ? "exit" : "exec" }'
		rank 1 | awk 'NR == 1 { print $3, "call" }'; } 2>/dev/null | sort -n | awk '{ print $2 }' |
		uniq | xargs)" 'exec call exit'

for name in slow/perf coverage/perf moves; do
	reads timeline --real-time $name.data -o real.json
	TMPDIR=/absent reads timeline --format perfetto $name.data -o real.pftrace
	tap_is "timeline: $name has the same events for Perfetto as in JSON" \
		"$(perfetto_events real.pftrace | cksum)" "$(json_events real.json | cksum)"
done
reads timeline slow/perf.data -o plain.json
reads timeline --format perfetto slow/perf.data -o real.pftrace
tap_cmp "timeline: Perfetto's format takes at most a quarter of the JSON's size" \
	$((4 * $(wc -c <real.pftrace))) -le "$(wc -c <plain.json)"
tap_is "timeline: no user code is on top for any of the sleep" \
	"$(perfetto_events real.pftrace | awk '$3 - time > 1e8 { print $2, $4, $5, $6 } { time = $3 }')" \
	'E [kernel: system call]'
gives "timeline: real time needs timestamps" 2 'has no timestamps' \
	"$program" timeline --real-time names.data

expected='171 request 1 flush_log 1 trigger'
tap_like "capture: the recipe runs" "$(<slow/slow-capture.out)" 'trigger was called.*status 0$'
tap_is "capture: it holds the requests before the trigger, and none after" \
	"$(perfetto_events slow/slow.pftrace | beginnings)" "$expected"
tap_like "capture: the command runs to its end" "$(<slow/slow-capture.out)" 'slept for [0-9]+ ns'
tap_is "capture: likewise for a running process" "$(json_events attached.json | beginnings)" "$expected"
tap_is "capture: its JSON is in real time" "$(jq -r .otherData.clock attached.json)" real
tap_like "capture: the process goes on" "$(<attached.log)" $'status 0\nit runs on$'
tap_like "capture: a trigger that is never called" "$(<never.log) $(json_events never.json)" \
	'no call of wild was traced.*status 1 .* B [0-9]+ walk'
tap_like "capture: a trigger that does not exist, before the command runs" \
	"$(<absent.log)$(compgen -G ran)" 'no function is called absent.*status 2$'
gives "capture: needs a process or a command" 2 'either one -p PID or a command' \
	"$program" capture --trigger main
