#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# in-tree.sh [lts|latest...]: build the drivers inside a kernel's source, as
# modules and built in, and boot the second. The kernel is as small as can be.
#
# soak:

# shellcheck source=tools/board/lib/root.sh
. "$(dirname "$(realpath "$0")")/../../board/lib/root.sh"
restart_inside "$@"
# shellcheck source=tools/tests/selftests/tap.sh
. "$top/tools/tests/selftests/tap.sh"

needed=(MODULES MODULE_UNLOAD PERF_EVENTS SYSFS CONFIGFS_FS ARM_PMU ARM_PMUV3 PRINTK BUG KALLSYMS
	TTY SERIAL_AMBA_PL011 SERIAL_AMBA_PL011_CONSOLE)
ours=(CORESIGHT_ETM_PERF CSPERF_{CATU,ETM4,LINK,SYSCFG,SYSFS,TMC,TRBE,SPE} PMU_LOOKUP
	PMU_LOOKUP_SAMPLE)
modules=(coresight-etm-perf csperf-{blackbox,catu,etm4,link,spe,syscfg,sysfs,tmc,trbe}
	pmu-lookup-sample pmu-lookup)
place=drivers/hwtracing/coresight-etm-perf

kmake()
{
	nice make -s -j"$(nproc)" -C "$work/linux" O="$work/out" \
		ARCH=arm64 CROSS_COMPILE=aarch64-linux-gnu- "$@"
}

# configure y|m [SETTING...]: print those of our options that took that value.
configure()
{
	printf 'CONFIG_%s\n' "${needed[@]/%/=y}" "${ours[@]/%/=$1}" CSPERF_BLACKBOX=m "${@:2}" \
		>"$work/wanted"
	kmake KCONFIG_ALLCONFIG="$work/wanted" allnoconfig >&2
	for option in "${ours[@]}"; do
		grep -qx "CONFIG_$option=$1" "$work/out/.config" && echo "$option"
	done | xargs
}

# builds NAME TARGET...: without a word from the compiler.
builds()
{
	local output

	output=$(kmake "${@:2}" 2>&1)
	tap_is "$1" "$? $output" "0 "
}

# With no root file system, the kernel panics once all its initcalls have run.
boot()
{
	timeout 600 qemu-system-aarch64 -M virt -cpu cortex-a57 -m 256 -nographic -nic none \
		-no-reboot -kernel "$work/out/arch/arm64/boot/Image" \
		-append "panic=-1 initcall_debug loglevel=8 pmu_lookup_sample.pmu=armv8_pmuv3" \
		</dev/null
}

check_kernel()
{
	local source log

	source=$("$toolchain" path "source-$1") || exit
	rm -rf "${work:?}"/*
	cp -al "$source" "$work/linux" || exit
	tap_check "$1: the drivers are added" "$top/tools/package/add-to-kernel" "$work/linux"
	tap_check "$1: and added again" "$top/tools/package/add-to-kernel" "$work/linux"
	tap_is "$1: with one hook in each file" \
		"$(cat "$work"/linux/drivers/{Makefile,hwtracing/Kconfig} | grep -c etm-perf)" 2

	tap_is "$1: mainline's CoreSight excludes ours" "$(configure m CORESIGHT=y)" \
		"CSPERF_SPE PMU_LOOKUP PMU_LOOKUP_SAMPLE"
	tap_is "$1: all can be modules" "$(configure m)" "${ours[*]}"
	builds "$1: the modules build" Image modules
	tap_is "$1: they are all there" \
		"$(find "$work/out/$place" -name '*.ko' -printf '%f\n' | sort | xargs)" \
		"${modules[*]/%/.ko}"

	tap_is "$1: all can be built in" "$(configure y)" "${ours[*]}"
	builds "$1: the kernel links" Image
	tap_is "$1: it holds them all" "$(grep -c "$place" "$work/out/modules.builtin")" ${#ours[@]}
	log=$(boot)
	tap_like "$1: it boots to the end" "$log" 'Unable to mount root|No working init found'
	tap_is "$1: without a warning" "$(grep -E 'WARNING|BUG|Internal error' <<<"$log")" ""
	tap_like "$1: the sample counts in an initcall" "$log" 'armv8_pmuv3 counted [1-9]'
}

# In the cache, so that the copy of the source can be hard links.
work=$(mktemp -d "$cache/in-tree.XXXXXX") || exit
trap 'rm -rf "$work"' EXIT
(($#)) || set -- lts latest
for kernel; do
	check_kernel "$kernel"
done
tap_done
