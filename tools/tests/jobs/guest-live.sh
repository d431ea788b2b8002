#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# Runs in the guest: guest-live.sh PART... lets cstrace run programs itself. See live.sh.
# shellcheck disable=SC2317 # the parts are called by their names

# shellcheck source=tools/tests/jobs/guest-recipe.sh
. ./guest-recipe.sh
# shellcheck source=tools/tests/jobs/guest-reports.sh
. ./guest-reports.sh
taskset -p f $$ >/dev/null
echo 2 >/proc/sys/kernel/perf_event_paranoid
nobody=(setpriv --reuid 65534 --regid 65534 --clear-groups)

# keep NAME COMMAND...: its output is kept as NAME.out, and ends with its status.
keep()
{
	"${@:2}" >"$1.out" 2>&1
	echo "status $?" >>"$1.out"
}

# recipes DIRECTORY [COMMAND...]: those that are one command.
recipes()
(
	mkdir -m 777 "/tmp/$1" && cp programs/* "/tmp/$1" && cd "/tmp/$1" || exit
	for name in build coverage crash calls capture record; do
		keep "$name" "${@:2}" bash "/share/recipes/live-$name"
	done
	folder_reports cstrace server.trace >server.reports 2>&1
	cp -r "/tmp/$1" /share
	rm -r "/tmp/$1"
)

# The other recipes, and those through perf.
other_recipes()
(
	mkdir -m 777 "/tmp/$1" && cp programs/* "/tmp/$1" && cd "/tmp/$1" || exit
	for name in build-record build-strobe slow-capture; do
		keep "$name" "${@:2}" bash "/share/recipes/$name"
	done
	mv cstrace.data lua.data
	keep go-record "${@:2}" bash /share/recipes/go-record
	for name in crash slow-calls build-perf coverage-record; do
		keep "$name" prlimit --memlock=$((80 << 20)) "${@:2}" bash "/share/recipes/$name"
		mv perf.data "$name.data"
	done
	cstrace export --format lcov --object covered -o covered.info coverage-record.data
	umount /proc/kallsyms
	echo 0 >/proc/sys/kernel/kptr_restrict
	mkdir -m 777 kernel
	(cd kernel && keep ../kernel-record "${@:2}" bash /share/recipes/kernel-record)
	[[ ! -e kernel/cstrace.data ]] || keep kernel-check cstrace check kernel/cstrace.data
	rm -r kernel
	mount --bind /tmp/kallsyms /proc/kallsyms
	cp -r "/tmp/$1" /share
	rm -r "/tmp/$1"
)

part_others()
{
	other_recipes root-others
	other_recipes user-others "${nobody[@]}"
}

part_root() { recipes root; }
part_user() { recipes user "${nobody[@]}"; }

# Prints how many of perf's processes and of stopped ones there are, once that has settled.
leftovers()
{
	local count

	for _ in {1..100}; do
		count=$(ps -eo stat=,comm= | awk '$1 !~ /Z/ && ($1 ~ /[tT]/ || $2 ~ /^perf/)' | wc -l)
		((count)) || break
		sleep 0.05
	done
	echo "$count"
}

part_manners()
{
	local pid tracer

	# shellcheck disable=SC2016 # for that shell
	keep rebuilt cstrace profile --csv -- busybox sh -c \
		'cp programs/first /tmp/it; /tmp/it; cp programs/second /tmp/it; /tmp/it a; rm /tmp/it;
		read -r line; echo $line; exit 3' <<<'its own input'
	keep handler cstrace last --buffer 64K -- programs/reporter
	keep patched cstrace check -- programs/patcher
	pid=$(sed -n 's/.*runs on, as process //p' patched.out)
	kill -TERM "$pid" && echo 'it ran on' >>patched.out
	keep behind cstrace check --buffer 16K -- workload-static calls=200000
	echo 3 >/proc/sys/kernel/perf_event_paranoid
	keep refused "${nobody[@]}" cstrace profile -- touch /tmp/ran
	echo 2 >/proc/sys/kernel/perf_event_paranoid
	compgen -G /tmp/ran >>refused.out

	# The program waits at a gate, so cstrace is killed while it traces.
	mkfifo /tmp/{tid,go}
	cstrace profile --no-loss -- workload-static tid=/tmp/tid read=/tmp/go tid=/tmp/tid &
	read -r pid </tmp/tid
	kill -KILL $!
	wait $! 2>/dev/null
	echo "$(leftovers) $(echo >/tmp/go; read -r again </tmp/tid; echo $((again == pid)))" >killed.out

	# Here it is perf that is killed, after a hangup that is to be ignored.
	nohup cstrace check -- workload-static calls=9 tid=/tmp/tid read=/tmp/go >broken.out 2>&1 &
	tracer=$!
	read -r _ </tmp/tid
	kill -HUP "$tracer"
	sleep 0.3
	kill -KILL "$(ps -o pid=,comm= --ppid "$tracer" | awk '$2 ~ /^perf/ { print $1 }')"
	echo >/tmp/go
	wait "$tracer"
	echo "status $?" >>broken.out
	rm /tmp/{tid,go}

	keep unwritable cstrace export --format folded -o /absent/out -- touch /tmp/ran
	compgen -G /tmp/ran >>unwritable.out
}

# on_terminal COMMAND...: press Ctrl-C once it has shown two tables.
on_terminal()
{
	python3 -IS - "$@" <<-'END'
		import os, signal, sys
		signal.alarm(60)
		pid, terminal = os.forkpty()
		if not pid:
		    os.execvp(sys.argv[1], sys.argv[1:])
		seen = b""
		while seen.count(b" middle ") < 2:
		    seen += os.read(terminal, 4096)
		os.write(terminal, b"\3")
		try:
		    while more := os.read(terminal, 4096):
		        seen += more
		except OSError:
		    pass
		sys.stdout.buffer.write(seen)
		sys.exit(os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]))
	END
}

# when_tracing NAME COMMAND...
when_tracing()
{
	until grep -qs 'Ctrl-C' "$1.out"; do
		sleep 0.1
	done
	"${@:2}"
}

part_rare()
{
	local pid calls python=(python3 -IS -X perf_jit -c $'def f(): pass\nfor i in range(123): f()')

	keep aborts cstrace last --buffer 64K -- programs/reporter abort
	keep outside cstrace last -- busybox sh -c 'busybox kill $$; while :; do :; done'
	busybox sh -c 'until [ -e /tmp/now ]; do usleep 99999; done; programs/crash; exec sleep 600' &
	pid=$!
	when_tracing worker touch /tmp/now &
	keep worker cstrace last -p "$pid"
	when_tracing idle kill -SEGV "$pid" &
	keep idle cstrace last -p "$pid"
	cp programs/first /tmp/app
	keep remade cstrace export --format lcov --object /tmp/app -- \
		busybox sh -c 'rm /tmp/app; cp programs/covered /tmp/app; /tmp/app'
	keep cycles cstrace profile --csv --by cycles -- workload-static calls=300
	keep library cstrace capture --trigger usleep -o library.json -- programs/server
	keep jit cstrace profile --csv -- "${python[@]}"
	keep jit-record cstrace record -o jit.trace -- "${python[@]}"
	rm /tmp/jit-*.dump
	for calls in 1 2 3; do
		cstrace record -o again.trace -- workload-static "calls=$calls"
	done 2>again.log
	keep occupied cstrace record -o programs -- true
	keep piped cstrace profile --csv - < <(perf record -q --no-bpf-event -e cs_etm//u -o - -- \
		workload-static calls=300)
	keep brief cstrace profile --csv --duration 300ms -- workload-static calls=300 sleep=5000

	busybox sh -c 'while :; do workload-static calls=30000; busybox usleep 300000; done' &
	for _ in 1 2 3; do
		keep churn cstrace profile --csv --duration 1s -p $!
		cat churn.out
	done >churns.out
	keep terminal on_terminal cstrace profile -p $!
	keep misspelt cstrace calls --symbol middel --duration 1s -p $!
	kill $!
}

part_attached()
{
	local pid tracer

	mkfifo /tmp/{tid,go,messages}
	cp "$(command -v workload-static)" /tmp/service
	busybox sh -c '/tmp/service tid=/tmp/tid read=/tmp/go calls=700 tid=/tmp/tid read=/tmp/go; :' &
	pid=$!
	read -r _ </tmp/tid
	rm /tmp/service
	cstrace profile --csv -p "$pid" >attached.out 2>/tmp/messages &
	tracer=$!
	{
		read -r _
		echo >/tmp/go
		read -r _ </tmp/tid
		kill -INT "$tracer"
		cat >>attached.out
	} </tmp/messages
	wait "$tracer"
	echo "status $?" >>attached.out
	echo >/tmp/go
	wait "$pid" && echo 'it ran on' >>attached.out
	rm /tmp/{tid,go,messages}
}

# shown_map NAME INPUT: as afl-showmap has it, though at a random load address each time.
shown_map()
{
	echo -n "$2" >/tmp/input
	keep "$1" afl/afl-showmap -q -o "$1.map" -t 20000 -- cstrace afl -- programs/guarded /tmp/input
}

afl_fuzz()
{
	AFL_NO_UI=1 AFL_SKIP_CPUFREQ=1 afl/afl-fuzz -t 20000 "$@" >"$2.out" 2>&1
}

# fuzz NAME SEED [COMMAND...]: the recipe, up to its first crash.
fuzz()
(
	mkdir -m 777 "/tmp/$1" "/tmp/$1/in" && cp programs/guarded "/tmp/$1/target" || exit
	cd "/tmp/$1" || exit
	echo -n "$2" >in/seed
	export AFL_BENCH_UNTIL_CRASH=1 AFL_NO_UI=1 AFL_SKIP_CPUFREQ=1 PATH=/share/afl:$PATH
	keep "/share/$1" "${@:3}" bash /share/recipes/live-fuzz
	cat out/default/crashes/id* >"/share/$1.crash"
	cp out/default/fuzzer_stats "/share/$1.stats"
)

part_afl()
{
	shown_map plain xxxxxx
	shown_map again xxxxxx
	shown_map nearer braxxx
	shown_map crashed branch
	mkdir /tmp/inputs
	echo -n xxxxxx >/tmp/inputs/plain
	echo -n braxxx >/tmp/inputs/nearer
	keep served afl/afl-showmap -q -i /tmp/inputs -o served -t 20000 -- cstrace afl -- programs/guarded @@
	fuzz root-fuzz branci
	fuzz user-fuzz branci "${nobody[@]}"

	afl_fuzz -M first -E 150 -i /tmp/inputs -o /tmp/both -- cstrace afl -- programs/guarded @@ &
	afl_fuzz -S second -E 150 -i /tmp/inputs -o /tmp/both -- cstrace afl -- programs/guarded @@
	wait $!
	cat /tmp/both/{first,second}/fuzzer_stats >both.stats
}

part_fuzz()
{
	fuzz fuzz xxxxxx
}

# peak NAME CALLS: also keeps the most KiB that cstrace had, by its own figure at its end.
peak()
{
	local tracer

	cstrace profile --json --no-loss -o "$1.json" -- workload-static "calls=$2" 2>"$1.out" &
	tracer=$!
	while grep VmHWM "/proc/$tracer/status" >>"$1.peak" 2>/dev/null; do
		sleep 0.2
	done
	wait "$tracer"
	echo "status $?" >>"$1.out"
}

part_long()
{
	mount -o remount,size=64m /tmp
	peak tenth 3600000
	peak long 36000000
}

part_wide()
{
	umount /proc/kallsyms
	echo 0 >/proc/sys/kernel/kptr_restrict
	keep kernel cstrace profile --csv --kernel -- workload-static syscalls=25
	keep unasked cstrace capture --trigger do_nanosleep -- programs/server
	keep deep cstrace capture --kernel --trigger do_nanosleep -o /tmp/deep.json -- programs/server
	cp /tmp/deep.json .
	keep sleeps cstrace capture --kernel --symbol do_nanosleep --slower-than 100ms -o /tmp/sleep.json \
		-- programs/server
	keep kept cstrace record --kernel -o /tmp/kernel.trace -- workload-static syscalls=25
	mv /tmp/kernel.trace .
	rm -r /tmp/deep.json*
	mount --bind /tmp/kallsyms /proc/kallsyms
	keep all cstrace profile --csv -a -- workload-static calls=300
	keep many cstrace capture --symbol request --slower-than 100ms -o /tmp/many.json -- \
		programs/workers 100000
}

# killed_after SECONDS ARGUMENT...: prints what is amiss, or "fine".
killed_after()
{
	local program left

	TMPDIR=/tmp/scratch cstrace "${@:2}" -- workload-static repeat=100000 calls=20000 sleep=10 \
		>/dev/null 2>&1 &
	sleep "$1"
	read -r program _ <<<"$(cat /proc/$!/task/*/children)"
	kill -KILL $!
	wait $! 2>/dev/null
	left=$(leftovers)
	((left == 0)) || echo "$*: $left left"
	if [[ -n $program ]]; then
		grep -q $'^TracerPid:\t0$' "/proc/$program/status" && kill -KILL "$program" ||
			echo "$*: the program does not run on"
	fi
	for _ in {1..100}; do
		compgen -G '/tmp/scratch/*' >/dev/null || break
		sleep 0.05
	done
	compgen -G '/tmp/scratch/*' || echo fine
	rm -rf /tmp/killed*
}

part_killed()
{
	local delay

	mkdir /tmp/scratch
	umount /proc/kallsyms
	echo 0 >/proc/sys/kernel/kptr_restrict
	for delay in 0.05 0.15 0.3 0.7; do
		killed_after "$delay" check --no-loss
		killed_after "$delay" last
		killed_after "$delay" profile -a
		killed_after "$delay" profile --kernel
		killed_after "$delay" record -o /tmp/killed
		killed_after "$delay" capture --trigger spin_c -o /tmp/killed
	done >killings.out
	mount --bind /tmp/kallsyms /proc/kallsyms
}

part_redis()
{
	export LD_LIBRARY_PATH=/share/redis
	keep redis cstrace last -- redis/redis-server --port 0 --unixsocket /tmp/redis \
		--enable-debug-command yes --logfile /tmp/redis.log &
	until redis/redis-cli -s /tmp/redis ping >/dev/null 2>&1; do
		sleep 0.1
	done
	redis/redis-cli -s /tmp/redis debug segfault >/dev/null 2>&1
	wait
}

for part; do
	"part_$part"
done
exit 0
