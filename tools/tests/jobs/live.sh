#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# cstrace running programs itself. PARTS names what to try, and the arguments are csboard's.
#
# test: PARTS=user,manners,attached --board duo
# soak: PARTS=root,user,others,rare,afl,redis,wide,killed --board duo
# soak: PARTS=root,user,others,manners,attached,rare,afl,redis,wide,killed --board v9:4
# soak: PARTS=long --board {duo,v9:4}
# soak: PARTS=fuzz --board v9:4
# shellcheck disable=SC2317 # the parts are called by their names
set -uo pipefail

# shellcheck source=tools/tests/jobs/lib.sh
. "$(dirname "$(realpath "$0")")/lib.sh"
restart_inside "$@"
# shellcheck source=tools/tests/jobs/guest-reports.sh
. "$jobs/guest-reports.sh"

nl=$'\n'
IFS=, read -ra parts <<<"${PARTS:?}"

# The recipes name their programs. A server stands in for the Lua interpreter.
build_programs()
{
	local cc='aarch64-linux-gnu-gcc -g' from=$jobs/programs name

	mkdir programs
	for name in crash server workers reporter patcher; do
		$cc -O2 -o "programs/$name" "$from/$name.c" || return
	done
	for name in first second; do
		$cc -O1 "-DNAME=in_$name" -o "programs/$name" "$tests/plugin.c" || return
	done
	cp programs/server programs/lua
	cp programs/server programs/shapes
	$cc -O0 -o programs/covered "$from"/covered*.c &&
		$cc -O0 -s -fPIE -pie -o programs/guarded "$from/guarded.c"
}

fetch_subjects()
{
	rm -rf ./*
	unpack {afl++,libpython3.13,redis-tools,libatomic1,libjemalloc2,liblzf1}:arm64
}

add_subjects()
{
	local from

	from=$(provide live-subjects 100 '' fetch_subjects) || exit
	mkdir afl redis
	cp "$from"/usr/bin/afl-{fuzz,showmap} afl
	cp -P "$from"/usr/lib/aarch64-linux-gnu/lib*.so* "$from/usr/bin/redis-cli" redis
	cp "$from/usr/bin/redis-check-rdb" redis/redis-server
}

# says NAME FILE REGEX
says()
{
	tap_like "$1" "$(<"$2.out")" "$3"
}

recipes()
{
	says "$1: the profile for a build is exported" "$1/build" 'status 0$'
	tap_like "$1: it has ranges" "$(head -n 2 "$1/lua.ranges")" "^[1-9][0-9]*${nl}[0-9a-f]+-[0-9a-f]+:"
	says "$1: coverage is exported" "$1/coverage" 'status 0$'
	tap_like "$1: with lines that ran, and that did not" "$(<"$1/covered.info")" 'DA:[0-9]+,[1-9].*DA:[0-9]+,0'
	says "$1: the crash has its signal, thread and line" "$1/crash" \
		'thread [0-9]+ .crash. ended process [0-9]+ by SIGSEGV for .* in val at [^ ]*crash.c.*status 139$'
	says "$1: the slow call is found, in real time" "$1/calls" \
		'request: 300 calls, median [0-9.]+ [nu]s, worst (19|20)[0-9.]+ ms.* flush_log.*status 0$'
	says "$1: and is captured with its cause" "$1/capture" \
		'slow-[12].pftrace: (19|20)[0-9.]+ ms in thread [0-9]+: request > flush_log.*status 0$'
	tap_like "$1: its timeline has that call alone" \
		"$(for file in "$1"/slow-*.pftrace; do
			protoc -I "$jobs" --decode=Trace trace.proto <"$file" | awk -f "$jobs/perfetto.awk" |
				awk '$2 == "B" && $4 ~ /^(request|flush_log)$/ { print $4 }' | xargs
		done)" "(^|$nl)request flush_log($nl|\$)"
	says "$1: a folder is recorded" "$1/record" 'wrote server.trace.*status 0$'
	tap_like "$1: which is whole on the host, where the programs are not" \
		"$("$program" check "$1/server.trace" 2>&1)" "${nl}whole: "
	tap_like "$1: it has the slow call, in real time" "$(<"$1/server.reports")" \
		'request: 300 calls, median [0-9.]+ [nu]s, worst (19|20)[0-9.]+ ms'
	tap_is "$1: and gives the guest's reports on the host" \
		"$(folder_reports "$program" "$1/server.trace" 2>&1 | diff - "$1/server.reports")" ''
	tap_like "$1: perf reads it too" "$(host_perf lts script -i "$1/server.trace/perf.data" \
		--symfs "$1/server.trace/root" --itrace=b -F ip,sym 2>&1 | grep -m 1 flush_log)" flush_log
}

# frames FILE: the call stack of a crash, without its addresses.
frames()
{
	sed -n 's/^  \(#[01]\) *0x[0-9a-f]* /\1 /p' "$1"
}

# others USER: needs that user's recipes too.
others()
{
	local from=$1-others name

	for name in build-record build-strobe go-record slow-capture; do
		says "$1: the recipe $name runs" "$from/$name" 'wrote .*status 0$'
	done
	tap_like "$1: --strobe samples" "$("$program" check "$from/strobed.data" 2>&1)" "${nl}sampled: "
	tap_is "$1: a folder and perf's recording give the ranges of the single command" \
		"$(reads export --format llvm --object programs/lua --buildid-dir none "$from/build-perf.data" |
			cksum; "$program" export --format llvm --object lua "$from/lua.data" | cksum)" \
		"$(cksum <"$1/lua.ranges"; cksum <"$1/lua.ranges")"
	tap_is "$1: perf's gives the same coverage" "$(<"$from/covered.info")" "$(<"$1/covered.info")"
	tap_is "$1: the same crash" "$(frames "$from/crash.out")" "$(frames "$1/crash.out" | grep . || echo none)"
	says "$1: and the same slow call" "$from/slow-calls" 'request: 300 calls.*#1 [^#]* flush_log'
}

part_others()
{
	others root
	others user
	says "root: the kernel's recipe records" root-others/kernel-record 'wrote .*status 0$'
	says "root: in windows" root-others/kernel-check "${nl}verdict [a-z]+: strobed"
	says "user: it is told what it needs" user-others/kernel-record '-a needs root.*status 2$'
}

part_root() { recipes root; }
part_user() { recipes user; }

part_manners()
{
	says "the command has its own input and output, and its status is passed on" rebuilt \
		"^its own input$nl.*exited with status 3${nl}status 3\$"
	tap_is "a program that is overwritten, and deleted, still decodes" \
		"$(grep '^in_\|warning' rebuilt.out | sort | xargs)" 'in_first,/tmp/it,1,1 in_second,/tmp/it,2,2'
	says "last keeps the fault, however long its handler runs" handler \
		'by SIGSEGV for address 0x10 in culprit.*status 139$'
	says "code that differs from its file is noticed, and an interrupt prints the answer" patched \
		"verdict doubtful: patched code.*status 1${nl}it ran on\$"
	says "falling behind is a gap, with its remedy" behind 'buffer full.*try --no-loss.*status 1$'
	says "a refusal has the cause and the remedy, and the command does not run" refused \
		'perf_event_paranoid is 3.*remedy: .*status 2$'
	tap_is "a cstrace that is killed leaves no perf, and the program runs on" "$(<killed.out)" '0 1'
	says "a hangup under nohup ends nothing, and the death of perf is a gap" broken \
		'perf was killed by SIGKILL.*incomplete: .*status 1$'
	says "an output that cannot be written is refused before the command runs" unwritable \
		'/absent/out: No such file.*status 2$'
}

part_rare()
{
	says "last keeps a fault whose handler aborts" aborts 'by SIGSEGV for address 0x10 in culprit.*status 134$'
	says "and names a signal from outside" outside 'process [0-9]+ was ended by SIGTERM.*status 143$'
	says "with -p, a worker's crash ends it" worker 'ended process [0-9]+ by SIGSEGV .* in val .*status 0$'
	says "and a process that sleeps has its signal" idle 'process [0-9]+ was ended by SIGSEGV'
	says "coverage is that of the program that the command has built" remade 'FNDA:48,is_prime.*status 0$'
	says "--by cycles records them" cycles "middle,[^,]*,1500,300,[1-9][0-9]*$nl"
	says "a trigger is found in the command's libraries" library 'usleep was called.*status 0$'
	says "code that is compiled at run time decodes" jit "py::f:<string>,[^,]*,[0-9]+,123$nl"
	tap_like "and so it does from a folder" "$("$program" profile --csv jit.trace)" \
		"py::f:<string>,[^,]*,[0-9]+,123$nl"
	tap_is "record keeps the recording before the last" \
		"$(for name in again.trace*; do
			"$program" profile --csv --symbol middle "$name" | sed -n 's/^middle,.*,//p'
		done | xargs)" '3 2'
	says "and spares any other folder" occupied 'programs: is not an empty folder.*status 2$'
	says "perf's pipe is read" piped "middle,[^,]*,1500,300$nl.*status 0\$"
	says "--duration ends the tracing, and not the command" brief \
		"middle,[^,]*,1500,300$nl.*runs on.*status 0\$"
	tap_is "-p attaches while children come and go" "$(grep -c '^middle,' churns.out)" 3
	says "on a terminal, -p shows tables until Ctrl-C, and then the answer" terminal \
		'share.* middle .*share.* middle .*share.* middle .*status 0$'
	says "a name that a process lacks is told before tracing it" misspelt \
		'^cstrace: no function is called middel.*loaded later.*status 2$'
}

part_attached()
{
	says "-p traces a process's children, though their program is deleted, until an interrupt" \
		attached "${nl}middle,/tmp/service .deleted.,3500,700$nl.*status 0${nl}it ran on\$"
}

fuzzed()
{
	tap_like "$1: afl-fuzz finds the crash" "$(head -c 6 "$1.crash")" '^branch$'
	tap_like "$1: with stable maps" "$(grep stability "$1.stats")" ' (99|100)\.[0-9]+%'
	tap_diag "$(grep 'execs_done\|execs_per_sec\|stability' "$1.stats")"
}

part_afl()
{
	tap_like "afl: an input has edges" "$(wc -l <plain.map)" '^[1-9][0-9]$'
	tap_is "afl: the same at another load address" "$(<again.map)" "$(<plain.map)"
	tap_cmp "afl: three more comparisons are more edges" "$(wc -l <nearer.map)" -ge $(($(wc -l <plain.map) + 3))
	says "afl: a crash is one" crashed 'status 2$'
	tap_is "afl: the fork server gives the same maps" "$(cat served/{plain,nearer})" "$(cat {plain,nearer}.map)"
	fuzzed root-fuzz
	fuzzed user-fuzz
	tap_is "afl: two instances at once have stable maps" \
		"$(awk '$1 == "stability" { print $3 }' both.stats | xargs)" '100.00% 100.00%'
}

part_fuzz()
{
	fuzzed fuzz
}

part_long()
{
	local name calls bytes
	local -A peak

	for name in tenth:3600000 long:36000000; do
		calls=${name#*:} name=${name%:*}
		peak[$name]=$(awk 'END { print $2 }' "$name.peak")
		bytes=$(jq .verdict.bytes "$name.json")
		says "$name: no trace is lost" "$name" '^status 0$'
		tap_is "$name: the counts are exact" \
			"$(jq -r '.rows[] | select(.function == "middle") | .instructions, .calls' \
				"$name.json" | xargs)" "$((5 * calls)) $calls"
		tap_cmp "$name: in under 100 MB" "${peak[$name]}" -lt 97000
		tap_diag "${peak[$name]} KiB for $bytes bytes of trace"
	done
	tap_cmp "that is 200 MB of trace" "$bytes" -ge 200000000
	tap_cmp "ten times the trace takes at most a quarter more memory" \
		$((4 * peak[long])) -le $((5 * peak[tenth]))
}

part_wide()
{
	says "--kernel gives each system call's handler" kernel '__arm64_sys_getppid,[^,]*,[0-9]+,25'"$nl"
	says "a trigger of the kernel's needs --kernel" unasked 'add --kernel.*status 2$'
	says "and then ends the capture" deep 'do_nanosleep was called.*status 0$'
	tap_is "after the requests that came before it" \
		"$(jq '[.traceEvents[] | select(.ph == "B" and .name == "request")] | length' deep.json)" 171
	says "a slow call in the kernel is captured" sleeps 'ms in thread [0-9]+: do_nanosleep.*1 of 1 calls'
	tap_like "a folder has the kernel's code" "$("$program" profile --csv kernel.trace)" \
		'__arm64_sys_getppid,[^,]*,[0-9]+,25'"$nl"
	says "-a gives the command's calls" all "middle,[^,]*,1500,300$nl"
	tap_is "of 100,000 calls in worker processes, the three slow ones are captured" \
		"$(sed -n 's/.*: request > \([a-z_]*\) .*/\1/p; /written/p' many.out | sort | xargs)" \
		'ask_peer cstrace: 3 of 100000 calls of request written read_disk take_lock'
}

part_killed()
{
	tap_is "whenever cstrace is killed, the program runs on and nothing is left behind" \
		"$(uniq -c killings.out | xargs)" '24 fine'
}

part_redis()
{
	says "redis: its fault is named, despite its handler's long report" redis \
		'thread [0-9]+ .redis-server. ended process [0-9]+ by SIGSEGV for address [^ ]+ in debugCommand'
}

set_up_jobs "live-$PARTS-${2//:/-}"
chmod a+rx . recipes
tap_check "the programs build" build_programs
[[ $PARTS != *afl* && $PARTS != *fuzz* && $PARTS != *redis* ]] || add_subjects
tap_check "the guest runs them" boot --timeout 7200 "$@" -- ./guest-live.sh "${parts[@]}"
for part in "${parts[@]}"; do
	"part_$part"
done
tap_done
