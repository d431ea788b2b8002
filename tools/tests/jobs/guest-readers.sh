#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# Runs in the guest: record the kernel, with its build IDs, and a program.

# with_kernel NAME OPTION... -- COMMAND...
with_kernel()
{
	perf record -q --no-bpf-event --no-buildid-cache -o "/tmp/$1.data" --kcore --per-thread \
		-m,16M "${@:2}" || exit
	mv "/tmp/$1.data" .
}

with_kernel kernel -e cs_etm/contextid/k -- \
	/usr/libexec/csperf/selftests/workload-static syscalls=25 on=1
with_kernel sleep -e cs_etm/timestamp/ -- busybox usleep 500000

mkdir kernel
/usr/libexec/csperf/selftests/workload-static syscalls=1000000000 &
(cd kernel && bash ../recipes/kernel-record >record.out 2>&1)
kill $!

# shellcheck source=tools/tests/cstrace/record.sh
. ./record.sh
save_vdso
thread calls '' workload calls=1000
