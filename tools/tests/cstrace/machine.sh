# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash disable=SC2154 # lib.sh sets the variables
# topology and doctor: on the board of the recordings, and on one with faults.

tap_is "topology gives each CPU's default sink" "$(grep ^CPU topology.out)" \
	"$(for cpu in 0 1 2 3; do echo "CPU $cpu: etm$cpu, default sink tmc_etr$((cpu / 2))"; done)"
tap_is "topology gives the connections" "$(grep -e '->' topology.out | xargs)" \
	"$(echo etm{'0:0 -> funnel0:0','1:0 -> funnel0:1','2:0 -> funnel1:0','3:0 -> funnel1:1'} \
		'funnel0:0 -> tmc_etr0:0 funnel1:0 -> tmc_etr1:0')"
tap_is "topology is the same with mainline's drivers" "$(<topology-mainline.out)" "$(<topology.out)"
tap_is "Graphviz draws its 8 devices and 6 connections" \
	"$(dot -Tplain topology.dot | awk '{ n[$1]++ } END { print n["node"], n["edge"] }')" '8 6'
gives "topology says if there are no devices" 2 'no CoreSight devices' "$program" topology --root none

tap_like "doctor: a fit machine" "$(<doctor-fit.out)" \
	$'4 of 4 online CPUs.*this machine can trace\nstatus 0$'

# finds CAUSE FILE REGEX: doctor names the problem and a remedy.
finds()
{
	tap_like "doctor: $1" "$(<"doctor-$2.out")" "problem: $3[^"$'\n'"]*"$'\n  remedy: '
}

tap_check "the guest with faults runs" boot --timeout 900 --board clusters:5x1+notracer=1+nosink=2 \
	--fault fused:etm3 --fault claimed:etm4 -- ./guest-doctor.sh
finds "a CPU without a tracer" faults 'CPU 1 has no tracer'
finds "a CPU without a sink" faults 'CPU 2 reaches no sink'
finds "trace that is fused off" faults 'trace is fused off for CPU 3'
finds "a tracer that a debugger has claimed" faults 'the trace devices of CPU 4 are in use'
tap_like "doctor: the other CPUs are fine, and the status is 1" "$(<doctor-faults.out)" \
	$'1 of 5 online CPUs.*\n4 problems\nstatus 1$'
finds "any other refusal" no-id 'the driver refuses to trace CPU 0: No space left on device'
finds "a user without permission" forbidden 'you lack the permission'
tap_like "doctor: a user with some" "$(<doctor-user.out)" 'ok: you may trace your programs, in user space'
finds "no perf" no-perf 'perf is not installed'
finds "a perf without OpenCSD" plain-perf 'perf was built without OpenCSD'
finds "a module that is not loaded" no-module 'the module csperf_tmc is not loaded'
finds "mainline's drivers in the way" mainline "the kernel's own CoreSight drivers are loaded"

# What no guest of ours can be: copies of sysfs.
mkdir -p built-in/sys/bus/{coresight,amba/devices/etm} older/sys/bus/{coresight,amba/devices/etm} \
	bare/sys/module/{coresight_etm_perf,csperf_{etm4,link,tmc}} bare/sys/bus/event_source/devices/cs_etm
echo OF_COMPATIBLE_0=arm,coresight-etm4x >built-in/sys/bus/amba/devices/etm/uevent
cp -r built-in vendor
mkdir -p built-in/sys/bus/amba/devices/tmc bare/sys/bus/amba/devices/stm
echo OF_COMPATIBLE_0=arm,coresight-tmc >built-in/sys/bus/amba/devices/tmc/uevent
echo OF_COMPATIBLE_0=arm,coresight-stm >bare/sys/bus/amba/devices/stm/uevent
echo OF_COMPATIBLE_0=arm,coresight-etm3x >older/sys/bus/amba/devices/etm/uevent
echo 0 >bare/sys/bus/event_source/devices/cs_etm/pid_in_contextidr
"$program" doctor --root older >doctor-older.out
"$program" doctor --root built-in >doctor-built-in.out
"$program" doctor --root vendor >doctor-vendor.out
"$program" doctor --root bare >doctor-bare.out
finds "mainline's drivers built in" built-in "the kernel's own CoreSight drivers are built in"
finds "a machine without trace devices" bare 'no CoreSight devices'
finds "a machine whose only sink is a vendor's" vendor 'the firmware describes no TMC or TRBE'
tap_like "doctor: an STM that these modules displace" "$(<doctor-bare.out)" 'note: STM, CTI and CPU debug'
finds "a kernel without perf events" bare 'the kernel has no perf events'
finds "a machine whose tracers are not for these modules" older 'neither a device tree nor ACPI'
tap_like "doctor: a kernel without context IDs" "$(<doctor-bare.out)" \
	'note: the trace has no context IDs, as the kernel lacks CONFIG_PID_IN_CONTEXTIDR'
tap_is "doctor: a PID namespace has none either, and the root one has" \
	"$(grep -ho '^note.*' doctor-{namespace,fit}.out | xargs)" \
	'note: the trace has no context IDs, as this is not the root PID namespace'
