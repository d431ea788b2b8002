#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# perf-test.sh SCRIPT: run one of perf's shell tests, with the perf in /share if there is one.

mkdir /root/bin
[[ ! -e /share/perf ]] || cp /share/perf /root/bin

# The snapshot test allows perf one second to start dd, and under emulation that
# takes several. So its second counts from when dd runs.
if [[ $1 == */test_arm_coresight.sh || $1 == */test_arm_spe.sh ]]; then
	cat >/root/bin/sleep <<-'EOF'
		#!/bin/bash
		until grep -qsx dd /proc/[0-9]*/comm || ((SECONDS > 120)); do /bin/sleep 0.2; done
		exec /bin/sleep "$@"
	EOF
	chmod +x /root/bin/sleep
fi

cd /tmp && PATH=/root/bin:$PATH exec "$1"
