#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# Runs in the guest: guest-live.sh PART... lets cstrace run programs itself. See live.sh.

# shellcheck source=tools/tests/jobs/guest-recipe.sh
. ./guest-recipe.sh
taskset -p f $$ >/dev/null
echo 2 >/proc/sys/kernel/perf_event_paranoid
nobody=(setpriv --reuid 65534 --regid 65534 --clear-groups)

# keep NAME COMMAND...: its output is kept as NAME.out, and ends with its status.
keep()
{
	"${@:2}" >"$1.out" 2>&1
	echo "status $?" >>"$1.out"
}

# recipes DIRECTORY [COMMAND...]: the first command of each, which is the one that traces.
recipes()
(
	mkdir -m 777 "/tmp/$1" && cp programs/* "/tmp/$1" && cd "/tmp/$1" || exit
	for name in build coverage crash calls capture record; do
		keep $name "${@:2}" bash <<<"$(grep -m 1 . "/share/recipes/live-$name")"
	done
	cp -r "/tmp/$1" /share
	rm -r "/tmp/$1"
)

# The other recipes, and those through perf.
other_recipes()
(
	mkdir -m 777 "/tmp/$1" && cp programs/* "/tmp/$1" && cd "/tmp/$1" || exit
	for name in build-record build-strobe slow-capture crash slow-calls; do
		keep $name "${@:2}" bash "/share/recipes/$name"
	done
	mv cstrace.data lua.data
	keep go-record "${@:2}" bash /share/recipes/go-record
	for name in build-perf coverage-record; do
		keep $name "${@:2}" bash "/share/recipes/$name"
		mv perf.data $name.data
	done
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
	local pid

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
	rm /tmp/{tid,go}
}

# on_terminal COMMAND...: press Ctrl-C once it has shown two tables.
on_terminal()
{
	python3 -IS - "$@" <<-'END'
		import os, sys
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

part_rare()
{
	local python=(python3 -IS -X perf_jit -c $'def f(): pass\nfor i in range(123): f()')

	keep aborts cstrace last --buffer 64K -- programs/reporter abort
	keep outside cstrace last -- busybox sh -c 'busybox kill $$; while :; do :; done'
	cp programs/first /tmp/app
	keep remade cstrace export --format lcov --object /tmp/app -- \
		busybox sh -c 'rm /tmp/app; cp programs/covered /tmp/app; /tmp/app'
	keep cycles cstrace profile --csv --by cycles -- workload-static calls=300
	keep library cstrace capture --trigger usleep -o library.json -- programs/server
	keep jit cstrace profile --csv -- "${python[@]}"
	keep jit-record cstrace record -o jit.trace -- "${python[@]}"
	rm /tmp/jit-*.dump

	busybox sh -c 'while :; do workload-static calls=100; busybox usleep 300000; done' &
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
	cstrace profile --csv -p $pid >attached.out 2>/tmp/messages &
	tracer=$!
	{
		read -r _
		echo >/tmp/go
		read -r _ </tmp/tid
		kill -INT $tracer
		cat >>attached.out
	} </tmp/messages
	wait $tracer
	echo "status $?" >>attached.out
	echo >/tmp/go
	wait $pid && echo 'it ran on' >>attached.out
	rm /tmp/{tid,go,messages}
}

# shown_map NAME INPUT: as afl-showmap has it, though at a random load address each time.
shown_map()
{
	echo -n "$2" >/tmp/input
	keep "$1" afl/afl-showmap -q -o "$1.map" -t 20000 -- cstrace afl -- programs/guarded /tmp/input
}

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
}

part_fuzz()
(
	mkdir /tmp/fuzz /tmp/fuzz/in && cp programs/guarded /tmp/fuzz/target && cd /tmp/fuzz || exit
	echo -n "${FUZZ_SEED:-xxxxxx}" >in/seed
	export AFL_BENCH_UNTIL_CRASH=1 AFL_NO_UI=1 AFL_SKIP_CPUFREQ=1 PATH=/share/afl:$PATH
	keep /share/fuzz bash /share/recipes/live-fuzz
	cat out/default/crashes/id* >/share/fuzz.crash
	cp out/default/fuzzer_stats /share
)

# peak NAME CALLS: also keeps the most KiB that cstrace had, by its own figure at its end.
peak()
{
	local tracer

	cstrace profile --csv --no-loss -o "$1.csv" -- workload-static "calls=$2" 2>"$1.out" &
	tracer=$!
	while grep VmHWM /proc/$tracer/status >>"$1.peak" 2>/dev/null; do
		sleep 0.05
	done
	wait $tracer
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
	local delay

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
	for delay in 0 0.02 0.06 0.1 0.2 0.4 0.8; do
		cstrace check --no-loss -- workload-static calls=100000000 >/dev/null &
		sleep $delay
		kill -KILL $!
		wait $! 2>/dev/null
		leftovers
		ps -eo pid,comm | awk '$2 == "workload-static" { print $1 }' | xargs -r kill -KILL
	done >killings.out
	compgen -G '/tmp/cstrace.*' >>killings.out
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
