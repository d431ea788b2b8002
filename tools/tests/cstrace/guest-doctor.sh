#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# Runs in the guest, on a board with faults: what doctor says of each.

cstrace=$(command -v cstrace)

as_user()
{
	echo "$1" >/proc/sys/kernel/perf_event_paranoid
	setpriv --reuid 65534 --regid 65534 --clear-groups cstrace doctor
}

cstrace doctor >doctor-faults.out
echo "status $?" >>doctor-faults.out
unshare --pid --fork cstrace doctor >doctor-namespace.out
as_user 3 >doctor-forbidden.out
as_user 2 >doctor-user.out

mkdir /tmp/bin
PATH=/tmp/bin "$cstrace" doctor >doctor-no-perf.out
printf '#!/bin/sh\necho "%s"\n' \
	"$(perf version --build-options | sed '/libopencsd/s/\[ on  \]/[ OFF ]/')" >/tmp/bin/perf
chmod +x /tmp/bin/perf
PATH=/tmp/bin "$cstrace" doctor >doctor-plain-perf.out

reserved=/sys/module/coresight_etm_perf/parameters/reserved_ids
echo 1-0x6f >$reserved
cstrace doctor >doctor-no-id.out
echo >$reserved

rmmod csperf_tmc || exit
cstrace doctor >doctor-no-module.out
exit 0
