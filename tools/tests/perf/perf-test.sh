#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# perf-test.sh SCRIPT: run one of perf's shell tests, with the perf in /share if there is one.

mkdir /root/bin
[[ ! -e /share/perf ]] || cp /share/perf /root/bin

# stand_in PROGRAM COMMAND: PROGRAM runs COMMAND first.
stand_in()
{
	printf '#!/bin/bash\n%s\nexec /usr/bin/%s "$@"\n' "$2" "$1" >"/root/bin/$1"
	chmod +x "/root/bin/$1"
}

# These tests allow perf one second to start, and under emulation that takes
# several. So their seconds count from when CONDITION holds.
sleep_after()
{
	stand_in sleep "until $1 || ((SECONDS > 120)); do /usr/bin/sleep 0.2; done"
}

case $1 in
*/test_arm_coresight.sh | */test_arm_spe.sh)
	sleep_after 'grep -qsx dd /proc/[0-9]*/comm'
	;;
*/test_arm_spe_fork.sh)
	sleep_after "grep -qs 'perf record has started' /tmp/__perf_test.log.*"
	# It wants samples to wake perf each second. At the board's speed they
	# take eight to fill half the default buffer.
	# shellcheck disable=SC2016 # for the stand-in
	stand_in perf '[[ $1 != record ]] || set -- record -m,128K "${@:2}"'
	;;
esac

cd /tmp && PATH=/root/bin:$PATH exec "$1"
