#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# guest-package.sh install|use|server|remove|removed|native: one boot of the Debian
# system in system.img, which lies in /share with the packages.
# shellcheck disable=SC2317 # tap_check calls functions

# shellcheck source=tools/tests/selftests/tap.sh
. /share/tap.sh

ours="coresight_etm_perf csperf_etm4 csperf_link csperf_syscfg csperf_sysfs csperf_tmc"
selftests=/usr/libexec/csperf/selftests

enter_system()
{
	local root=/tmp/system status

	mkdir $root && modprobe loop && mount -o loop,noatime system.img $root || exit
	for dir in /dev /proc /sys /share; do
		mkdir -p $root$dir && mount --bind $dir $root$dir || exit
	done
	mount -t tmpfs none $root/run && mount -t tmpfs none $root/tmp || exit
	env -i PATH=/usr/local/bin:/usr/sbin:/usr/bin HOME=/root IN_SYSTEM=1 \
		chroot $root /share/guest-package.sh "$1"
	status=$?
	umount -R $root && exit $status
	exit 2
}

loaded()
{
	awk '/^(coresight|csperf)/ { print $1 }' /proc/modules | sort | xargs
}

# What loads drivers when Debian boots.
coldplug()
{
	export SYSTEMD_IGNORE_CHROOT=1
	/usr/lib/systemd/systemd-udevd --daemon >/tmp/udev.log 2>&1 || return
	udevadm trigger --action=add && udevadm settle --timeout=600
	udevadm control --exit
}

# traces_exactly WORKLOAD
traces_exactly()
{
	local turns=$((1000 + RANDOM % 1000))

	tap_check "perf records" \
		perf record -o perf.data -e cs_etm//u --per-thread -- "$1" on=1 loop=$turns
	tap_is "perf decodes exactly $turns turns" \
		"$(perf script --itrace=b -F ip,sym,symoff 2>/dev/null | grep -c ' spin+0x8$')" $turns
}

# The modules in DIRECTORY, in the form and order of loaded().
modules_in()
{
	find "$1" -name '*.ko*' -printf '%f\n' | sed 's/\.ko.*//; s/-/_/g' | sort | xargs
}

unsuitable_kernel()
{
	local output

	mkdir /tmp/kernel
	(cd "/lib/modules/$(uname -r)/build" &&
		cp --parents -t /tmp/kernel .config include/{config/auto.conf,generated/uapi/linux/version.h})
	sed -i 's/CONFIG_CORESIGHT=m/CONFIG_CORESIGHT=y/' /tmp/kernel/include/config/auto.conf
	output=$(dkms build "$(dkms status | sed 's/[,:].*//')" -k 6.99 --kernelsourcedir /tmp/kernel 2>&1)
	tap_like "DKMS skips an unsuitable kernel and says why" "$? $output" '^77 .*CoreSight built in'
}

stage_install()
{
	tap_check "the packages unpack" dpkg --unpack /share/*.deb
	modprobe coresight
	tap_is "a kernel without our modules gets its own" "$(loaded)" coresight
	rmmod coresight

	tap_check "the packages configure" dpkg --configure --pending
	tap_is "DKMS has built and installed the modules" \
		"$(dkms status coresight-etm-perf | cut -d, -f2-)" " $(uname -r), aarch64: installed"
	tap_is "and no module that is only for tests" "$(modules_in "/lib/modules/$(uname -r)/updates")" \
		"$(echo coresight_etm_perf csperf_{blackbox,catu,etm4,link,spe,syscfg,sysfs,tmc,trbe} \
			pmu_lookup{,_sample})"
	tap_is "the black box's unit is there, and off" "$(systemctl is-enabled cstrace-blackbox)" disabled
	tap_check "and valid" systemd-analyze verify --man=no cstrace-blackbox.service
	unsuitable_kernel
}

stage_use()
{
	tap_check "udev runs" coldplug
	tap_is "it loads our drivers and none of the kernel's" "$(loaded)" "$ours"
	tap_like "modprobe says why it refuses the kernel's" "$(modprobe coresight-etm4x 2>&1)" \
		'coresight-etm-perf replaces this driver'
	tap_check "cstrace doctor is content" cstrace doctor
	traces_exactly $selftests/workload
	tap_check "cstrace finds the trace whole" cstrace check

	# shellcheck disable=SC2086 # a list
	tap_check "our drivers unload" modprobe -r ${ours#* } coresight_etm_perf
	modprobe --ignore-install coresight && modprobe coresight-etm4x
	tap_is "the rule can be overridden" "$(loaded)" "coresight coresight_etm4x"
}

# The board is v9:2+spe+acpi.
stage_server()
{
	tap_check "the firmware is ACPI" test -d /sys/firmware/acpi/tables
	tap_check "udev runs" coldplug
	tap_is "it loads the drivers of ETE and TRBE, and not ours for SPE" "$(loaded)" \
		"coresight_etm_perf csperf_etm4 csperf_syscfg csperf_sysfs csperf_trbe"
	tap_like "cstrace doctor is content" "$(cstrace doctor)" \
		'2 of 2 online CPUs can be traced.*this machine can trace$'
	tap_is "cstrace topology gives each CPU its own sink" \
		"$(cstrace topology | grep -E '^CPU|is a sink|nowhere')" \
		"$(printf 'CPU %d: ete%d, default sink trbe%d\n' 0 0 0 1 1 1
		   printf 'trbe%d is a sink\n' 0 1)"
	tap_check "perf records cs_etm// on every CPU" \
		perf record -o perf.data -e cs_etm// -- $selftests/workload loop=1000
	tap_like "cstrace finds every turn of that" \
		"$(cstrace profile --csv 2>/dev/null | grep ^spin,)" ',3002,1$'
	traces_exactly $selftests/workload
	tap_check "cstrace finds the trace whole" cstrace check
	tap_check "our SPE driver loads when it is asked for" modprobe csperf-spe
	tap_check "and has the PMU" test -e /sys/bus/event_source/devices/arm_spe_0
}

stage_remove()
{
	cp $selftests/workload-static /root
	tap_check "the packages are removed" dpkg --remove coresight-etm-perf-{dkms,tools}
	tap_is "with all their modules and rules" \
		"$(find /usr/lib/mod* /etc/mod* /var/lib/dkms /usr/src -maxdepth 5 \
			-name 'coresight-etm-perf*' -o -name 'csperf*' -o -name 'pmu-lookup*')" ""
}

stage_removed()
{
	tap_check "udev runs" coldplug
	tap_is "it loads the kernel's drivers" "$(loaded)" \
		"coresight coresight_etm4x coresight_funnel coresight_tmc"
	traces_exactly /root/workload-static
}

stage_native()
{
	# DKMS has compiled the drivers here already, and that is slow.
	local skip=(CONFIG_{CORESIGHT_ETM_PERF,CSPERF_{CATU,ETM4,LINK,SPE,TMC,TRBE}}"=")

	mkdir -p /root/source && cd /root/source && tar -xf /share/source.tar || exit
	tap_check "make" make -j2 KDIR="/lib/modules/$(uname -r)/build" "${skip[@]}"
	tap_check "make modules_install install" make -j2 modules_install install CFLAGS=-O0
	tap_check "modprobe finds and loads a module" modprobe pmu-lookup
	tap_like "modprobe reads the rule" "$(modprobe --showconfig)" 'install coresight[[:space:]]+if'
	tap_check "cstrace runs" /usr/local/bin/cstrace --help
	tap_check "make install, staged" make install PREFIX=/opt/trace DESTDIR=/tmp/stage
	tap_check "puts things where it is told" \
		ls /tmp/stage/{opt/trace/bin/cstrace,etc/modprobe.d/coresight-etm-perf.conf}
}

[[ -n ${IN_SYSTEM-} ]] || enter_system "$1"
# Debug information only slows the compiler, and BTF is made from it.
export MAKEFLAGS="KCFLAGS=-g0 CONFIG_DEBUG_INFO_BTF_MODULES="
cd /tmp || exit
case $1 in
install) stage_install ;;
use) stage_use ;;
server) stage_server ;;
remove) stage_remove ;;
removed) stage_removed ;;
native) stage_native ;;
*) tap_fail "there is no stage '$1'" ;;
esac
tap_done
