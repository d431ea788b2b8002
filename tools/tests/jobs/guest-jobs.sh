#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# Runs in the guest: the recipes for coverage, a crash and a slow call, and their variants.

# shellcheck source=tools/tests/jobs/guest-recipe.sh
. ./guest-recipe.sh

save_vdso
cstrace doctor >doctor.out
cstrace topology >topology.out
recipe coverage coverage-record
(cd coverage && GCOV_PREFIX=. GCOV_PREFIX_STRIP=99 ./gcov-covered >/dev/null)
recipe crash crash
recipe slow slow-calls
recipe slow slow-capture

# perf ends as its program did.
perf record -q --no-buildid --no-bpf-event -o wild.data -e cs_etm//u --per-thread -Se -m,8K \
	-- crash/crash wild 2>/dev/null
record family -e cs_etm//u -- busybox sh -c 'crash/crash wild; :' 2>/dev/null
thread strobed autofdo,preset=3,timestamp slow/server
thread names '' ./names
thread callers '' ./callers
thread forks '' coverage/covered
thread moves timestamp workload-static calls=10 on=2 calls=20 on=0 calls=30 on=2 calls=40 on=1 calls=7
record threads -e cs_etm//u -- workload-static calls=100 + calls=7
record samples -e arm_spe//u -- workload-static loop=1000

# The server waits for a line before its requests, and for another after them.
mkfifo /tmp/input /tmp/messages
slow/server wait </tmp/input >attached.out &
server=$!
exec 3>/tmp/input
until [[ /proc/$server/exe -ef slow/server ]]; do
	sleep 0.01
done
cstrace capture --trigger trigger -o attached.json -p $server 2>/tmp/messages 3>&- &
capture=$!
exec 4</tmp/messages
while read -r line <&4 && echo "$line" && [[ $line != *waiting* ]]; do
	:
done >attached.log
echo >&3
cat <&4 >>attached.log
wait $capture
echo "status $?" >>attached.log
kill -0 $server && echo 'it runs on' >>attached.log
echo >&3
wait $server

cstrace capture --trigger wild -o never.json -- crash/crash >never.log 2>&1
echo "status $?" >>never.log
cstrace capture --trigger absent -- touch ran >absent.log 2>&1
echo "status $?" >>absent.log

rmmod csperf_catu csperf_tmc csperf_trbe
cstrace doctor >doctor-no-sinks.out
exit 0
