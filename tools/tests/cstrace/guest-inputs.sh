#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# Runs in the guest: the recordings of inputs.sh.

# shellcheck source=tools/tests/cstrace/record.sh
. "${0%/*}/record.sh"

steps=(workload-static on=0 calls=500 on=2 loop=900)

record_shapes()
{
	local perf=perf-$1

	record "$1-file" -e cs_etm//u -- "${steps[@]}"
	record "$1-packed" -z -e cs_etm//u -- "${steps[@]}"
	"$perf" record -q --no-bpf-event -e cs_etm//u -o - -- "${steps[@]}" | tee "$1-piped.data" |
		cstrace profile --csv - >"$1-piped.csv"
}

# The program is at a path that only its container has, and runs until perf has found it.
record_container()
{
	local pid

	mkdir /tmp/box
	mkfifo /tmp/{tid,go,control,ack}
	unshare -m sh -c "mount -t tmpfs box /tmp/box && cp $(command -v workload-static) /tmp/box/program &&
		exec /tmp/box/program tid=/tmp/tid read=/tmp/go loop=321 tid=/tmp/tid read=/tmp/go" &
	read -r pid </tmp/tid
	{
		echo enable >/tmp/control && read -r </tmp/ack && echo >/tmp/go
		read -r </tmp/tid && echo stop >/tmp/control
	} &
	perf --buildid-dir /share/cache record -q --no-bpf-event -o container.data -e cs_etm//u \
		--per-thread -p "$pid" -D -1 --control fifo:/tmp/control,/tmp/ack
	echo >/tmp/go
	wait
}

# The thread that loads plugins is moved to and fro between two busy CPUs of one sink.
record_moving()
{
	mkfifo /tmp/pid
	(
		taskset -p 8 $BASHPID
		read -r pid </tmp/pid
		while taskset -p 2 "$pid" && taskset -p 1 "$pid"; do :; done
	) &>/dev/null &
	# shellcheck disable=SC2016 # for the inner shell
	record plugins-moving -e cs_etm//u -- busybox sh -c \
		'workload-static on=0 dawdle + on=1 dawdle & busy=$!
		/tmp/plugins 40 /tmp/one.so /tmp/broken.so /tmp/two.so & echo $! >/tmp/pid
		wait $!; kill $busy'
	wait
}

# Two recordings share a sink, so each thread runs on while the other CPU splits their trace.
record_split()
{
	local cpu

	for cpu in 0 1; do
		record "plugins-split-$cpu" -e cs_etm//u "$@" -- \
			taskset -c "$cpu" /tmp/plugins 200 /tmp/{one,two}.so &
		set -- --per-thread
	done
	wait
}

# Two CPUs take turns to host one recording's trace, as threads switch on both.
record_crowded()
{
	# shellcheck disable=SC2016 # for the inner shell
	record "$1" -e cs_etm//u "${@:2}" -- busybox sh -c \
		'for cpu in 0 1 1 0; do taskset -c $cpu /tmp/plugins 60 /tmp/one.so /tmp/two.so & done; wait'
}

# Programs and libraries that follow each other at one address, under one path or with one PID.
record_successors()
{
	cp plugins one.so two.so broken.so first second aligned dynamic /tmp
	cp plugins one.so two.so broken.so first second aligned dynamic symfs/tmp
	record plugins -e cs_etm//u -- /tmp/plugins 40 /tmp/{one,broken,two}.so
	echo 300 >/sys/module/coresight_etm_perf/parameters/drain
	record plugins-cut -e cs_etm//u -- /tmp/plugins 40 /tmp/{one,broken,two}.so
	echo auto >/sys/module/coresight_etm_perf/parameters/drain
	record plugins-thread -e cs_etm//u --per-thread -- /tmp/plugins 40 /tmp/{one,two}.so
	record replaced -e cs_etm//u -- busybox sh -c \
		'cp /tmp/first /tmp/it; /tmp/it; rm /tmp/it; cp /tmp/second /tmp/it; /tmp/it a b'
	cp second symfs/tmp/it
	# shellcheck disable=SC2016 # for the inner shell
	record reused -e cs_etm//u -- busybox sh -c \
		'for it in first second first; do echo 999 >/proc/sys/kernel/ns_last_pid; /tmp/$it; done; :'
	# shellcheck disable=SC2016 # likewise
	record reused-all -e cs_etm//u -a -- sh -c \
		'for it in first second; do echo 999 >/proc/sys/kernel/ns_last_pid; /tmp/$it; done
		for i in 1 2 3 4 5 6 7 8 9 10; do /bin/true; done'
	record aligned -e cs_etm//u -- busybox sh -c \
		'for i in 1 2 3 4; do /tmp/aligned; /lib/ld-linux-aarch64.so.1 /tmp/dynamic; done'
}

# Only the dates of the files show this, so they are read where they were made.
read_overwritten()
{
	local name

	cp first /tmp/again
	perf record -q --no-buildid --no-bpf-event -o /tmp/original.data -e cs_etm//u -- \
		busybox sh -c '/tmp/again; cp /tmp/second /tmp/again; /tmp/again a b'
	cp -p /tmp/{original,copy}.data
	for name in original copy; do
		cstrace profile --csv /tmp/$name.data >overwritten-$name.out 2>&1
	done
}

save_vdso
record_shapes lts
record_shapes latest
record_container
thread overlay '' ./overlay
thread moved '' ./overlay moved
thread patched '' ./overlay patched
thread jit '' ./jit
thread python '' python3 -I -S -X perf_jit -c $'def f(): pass\nfor i in range(123): f()'
mkdir symfs/tmp
cp /tmp/jit-*.dump symfs/tmp
record_successors
record_moving
record_split
record_crowded plugins-crowd
record_crowded plugins-snapshot -Se -m,2M
read_overwritten
record long-exec -e cs_etm//u -- workload-static calls=20000
for size in 16K 64K; do
	record execs-$size -e cs_etm//u --per-thread -Se -m,$size -- \
		taskset -c 0 taskset -c 1 taskset -c 2 taskset -c 3 true
done
unshare -pf --mount-proc perf record -q --no-buildid --no-bpf-event -o namespace.data -e cs_etm//u -- \
	workload-static on=0 repeat=20 wake=1 loop=1000 wait + on=1 repeat=20 wait loop_b=2000 wake=0
