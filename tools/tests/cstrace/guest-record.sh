#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# Runs in the guest, on duo: make the recordings that the suite decodes on the host.

# shellcheck source=tools/tests/cstrace/record.sh
. "${0%/*}/record.sh"

parameters=/sys/module/coresight_etm_perf/parameters
tour=(on=0 loop=100 on=2 loop=200 on=1 loop=300 on=3 loop=400 on=0 loop=500 on=2 loop=600)
mix=(calls=1000 lib=700 syscalls=30 "${tour[@]}")
pair=(on=0 repeat=20 wake=1 loop=1000 wait + on=1 repeat=20 wait loop_b=2000 wake=0)
borrowing=(./subject ./a.so 100 ./b.so 200 ./a.so 400)

# record_common DRIVERS WORKLOAD: recordings that either set of drivers can make.
record_common()
{
	thread "$1-thread" '' "$2" "${mix[@]}"
	record "$1-snapshot" -e cs_etm//u --per-thread -Se -m,64K -- \
		workload-static on=0 calls=100000 loop_b=77
}

record_programs()
{
	local static=/usr/libexec/csperf/selftests/workload-static

	# busybox and the workload are both linked for the same address.
	thread exec '' busybox sh -c "exec $static loop=1234"
	# The waits are short, so that one record has both programs and some switches.
	echo 10000000 >$parameters/drain
	record switching -e cs_etm//u -- busybox sh -c \
		"exec $static repeat=20 loop=1234 wake=1 wait + repeat=20 wait wake=0"
	echo off >$parameters/drain
	record forks -e cs_etm//u -- busybox sh -c \
		"$static on=3 loop=10; workload lib=20 & /usr/bin/env $static on=2 loop=300; wait"
	# The sleeps give each loop a timestamp of its own, however coarse the board's clock is.
	record system -e cs_etm//u -a -- busybox sh -c \
		"$static on=1 loop=50 sleep=2 on=2 loop=60 sleep=2 on=1 loop=70 &
		workload on=1 loop_b=90; wait"
	cp subject a.so b.so /tmp
	# The libraries are alike, and perf must not end a record in the middle of mapping one.
	(cd /tmp && chrt -f 1 perf --buildid-dir /share/symfs/.debug record -q --no-bpf-event -o /share/subject.data \
		-e cs_etm//u --per-thread -- "${borrowing[@]}") >subject.out
}

record_threads()
{
	local pid

	mkfifo /tmp/{tids,go}
	workload-static tid=/tmp/tids wait on=0 loop=3000 + \
		tid=/tmp/tids read=/tmp/go wake=0 on=1 loop_b=5000 &
	pid=$!
	head -n 2 <>/tmp/tids >/tmp/both
	mkfifo /tmp/{control,ack}
	(echo enable >/tmp/control && read -r </tmp/ack && echo >/tmp/go) &
	record threads -e cs_etm//u --per-thread -p $pid -D -1 --control fifo:/tmp/control,/tmp/ack
	echo "$pid:3000 $(grep -vx $pid /tmp/both):5000" >threads.out
	wait
}

# perf reads the symbols several times, which is far quicker from a copy.
record_kernel()
{
	echo 0 >/proc/sys/kernel/kptr_restrict
	umount /proc/kallsyms
	cat /proc/kallsyms >/tmp/kallsyms
	mount --bind /tmp/kallsyms /proc/kallsyms
	record kernel -e cs_etm// --per-thread --kcore -- workload-static syscalls=25
	: >/tmp/kallsyms
	echo 2 >/proc/sys/kernel/kptr_restrict
}

# Everything fits its buffer, and on a busy host a drain can give up waiting for a CPU.
echo off >$parameters/drain
save_vdso
record_common own workload
record own-cpus -e cs_etm//u -- workload-static "${pair[@]}"
record_programs
record_threads
perf record -q --no-bpf-event -e cs_etm//u --per-thread -o - -- \
	workload-static on=0 calls=5 on=2 loop=9 >piped.data
thread retstack retstack,timestamp workload "${mix[@]}"
thread broadcast branch_broadcast,cycacc workload-static "${mix[@]}"
thread long retstack workload-static on=0 calls=400000 loop=2000000
perf=perf-latest thread latest '' workload-static "${mix[@]}"
record_kernel
record filter -e cs_etm//u --per-thread \
	--filter "filter leaf @ $(command -v workload)" -- workload calls=40
record not-trace -e dummy -- true

# Two IDs for each sink, and four CPUs.
echo 3-0x6f >$parameters/reserved_ids
thread overlap '' workload "${tour[@]}"
echo >$parameters/reserved_ids

touch overflow
thread overflow '' workload-static on=3 calls=2000 on=0 loop=55
rm overflow

./guest-names.sh || exit
cstrace check own-thread.data >native.out 2>&1
cstrace topology >topology.out
cstrace topology --dot >topology.dot
cstrace doctor >doctor-fit.out
echo "status $?" >>doctor-fit.out

use_mainline
record_common mainline workload-static
# Whole CPUs: if mainline restarts a sink while another CPU copies from it, it delivers wrong trace.
record mainline-cpus -e cs_etm//u -C 0,1 -- workload-static "${pair[@]}"
cstrace topology >topology-mainline.out
cstrace doctor >doctor-mainline.out
exit 0
