# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# Recording in the guest, for the scripts that run there. /share is the working directory.

PATH=/usr/libexec/csperf/selftests:$PATH
# Start each workload on a known CPU, and spare perf the reading of kallsyms.
taskset -p 1 $$ >/dev/null
echo 2 >/proc/sys/kernel/kptr_restrict
: >/tmp/kallsyms
mount --bind /tmp/kallsyms /proc/kallsyms

# record NAME OPTION... -- COMMAND...: make NAME.data, and keep the output as NAME.out.
record()
{
	local name=$1

	shift
	"${perf:-perf}" record -q --no-buildid --no-buildid-cache --no-bpf-event \
		-o "/tmp/$name.data" "$@" >"$name.out" || {
		echo "recording $name failed" >&2
		exit 1
	}
	cp -r "/tmp/$name.data" .
	rm -r "/tmp/$name.data"
}

# thread NAME TERMS COMMAND...: record one thread in user space.
thread()
{
	record "$1" -e "cs_etm/$2/u" --per-thread -- "${@:3}"
}

# Put the vDSO where a decoder on the host finds it without a build ID.
save_vdso()
{
	local start end

	IFS='- ' read -r start end _ < <(grep -F '[vdso]' /proc/$$/maps)
	dd if=/proc/$$/mem of='symfs/[vdso]' bs=4096 skip=$((0x$start / 4096)) \
		count=$(((0x$end - 0x$start) / 4096)) status=none
}

use_mainline()
{
	(cd /sys/module/coresight_etm_perf/holders && rmmod -- * coresight_etm_perf)
	modprobe -a coresight-{tmc,funnel,replicator,etm4x}
}
