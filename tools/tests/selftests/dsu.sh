#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# pmu-lookup's sample counts what perf stat does, through the kernel's own DSU
# driver. The events are those of the virtual board.
#
# test: @large_pages_v9
# test: overflow --board v9:2+spe-packed+dsu+vhe+idle --kernel latest --perf latest
# soak: --board v9:4+spe+dsu{,+acpi} --kernel {debug,latest}
# soak: clusters --board duo+dsu{,+acpi}

# shellcheck source=tools/tests/selftests/lib/test.sh
. "$(dirname "$0")/lib/test.sh"

pmus=/sys/bus/event_source/devices
counts=/sys/module/pmu_lookup_sample/parameters/counts
bus_access=0x19 write_back=0x2c cycles=0x11

# counting_cpu PMU
counting_cpu()
{
	echo "$(<"$pmus/$1/cpumask")"
}

# The sample's counts, in the order of its events.
sample_counts()
{
	cut -d' ' -f2 $counts | xargs
}

# stat_counts PMU COMMAND...: bus accesses and write-backs, by perf stat.
stat_counts()
{
	"$PERF" stat -x, -o stat -e "$1/bus_access/,$1/l3d_cache_wb/" -- "${@:2}" &&
		sed -n 's/^\([0-9]\+\),.*/\1/p' stat | xargs
}

# A counter has 32 bits, so this overflows it several times. The work runs on the
# CPU that takes the interrupt, which therefore cannot be late.
case_overflow()
{
	choose_count 200000
	tap_check "overflow: the sample finds arm_dsu_0" \
		modprobe pmu-lookup-sample config=$bus_access,$write_back
	tap_is "overflow: perf stat counts the work" \
		"$(stat_counts arm_dsu_0 taskset -c "$(counting_cpu arm_dsu_0)" profiled cleans=$n)" \
		"$((n * 65536)) $n"
	tap_is "overflow: so does the sample" "$(sample_counts)" "$((n * 65536)) $n"
	rmmod pmu-lookup-sample
}

case_cycles()
{
	local before

	modprobe pmu-lookup-sample ms=10
	tap_like "cycles: the sample reports them as it loads" "$(dmesg | grep pmu_lookup_sample: | tail -1)" \
		"arm_dsu_0 counted [1-9][0-9]* of event $cycles on CPU 0"
	before=$(sample_counts)
	taskset -c "${cpus[-1]}" profiled loads=10000000
	tap_cmp "cycles: it counts those of another CPU of the cluster" \
		$(($(sample_counts) - before)) -ge 40000000
	tap_like "cycles: it has a rate" "$(<$counts)" "^$cycles [0-9]+ [1-9][0-9]*\$"
	rmmod pmu-lookup-sample
}

case_hotplug()
{
	local old

	choose_count 100000
	old=$(counting_cpu arm_dsu_0)
	modprobe pmu-lookup-sample config=$bus_access,$write_back
	# shellcheck disable=SC2016 # for the inner shell
	tap_is "hotplug: perf stat counts the work" "$(stat_counts arm_dsu_0 bash -c '
		taskset -c "$1" profiled "cleans=$2" &&
		echo 0 >"/sys/devices/system/cpu/cpu$1/online" &&
		taskset -c "$(<"$3")" profiled "cleans=$2"' - "$old" "$n" $pmus/arm_dsu_0/cpumask)" \
		"$((2 * n * 65536)) $((2 * n))"
	tap_cmp "hotplug: another CPU has taken over" "$(counting_cpu arm_dsu_0)" -ne "$old"
	tap_is "hotplug: the sample counts the same" "$(sample_counts)" "$((2 * n * 65536)) $((2 * n))"
	echo 1 >"/sys/devices/system/cpu/cpu$old/online"
	rmmod pmu-lookup-sample
}

case_unload()
{
	modprobe pmu-lookup-sample config=$write_back
	tap_like "unload: the DSU's driver stays under the sample" "$(rmmod arm_dsu_pmu 2>&1)" 'in use'
	taskset -c "$(counting_cpu arm_dsu_0)" profiled cleans=123
	tap_is "unload: which goes on counting" "$(sample_counts)" 123
	tap_check "unload: it goes after the sample" rmmod pmu-lookup-sample arm_dsu_pmu
	tap_like "unload: and then the sample names what it misses" \
		"$(modprobe pmu-lookup-sample 2>&1) $(dmesg | grep pmu_lookup_sample: | tail -1)" 'PMU "arm_dsu_0" on CPU 0: -(ENOENT|2)'
	modprobe arm_dsu_pmu
	tap_check "unload: it finds the DSU once that is back" modprobe pmu-lookup-sample ms=1
	rmmod pmu-lookup-sample
}

# Two clusters. Their DSUs are numbered in the order of their probes.
case_clusters()
{
	local own other

	own=$(counting_cpu arm_dsu_1) other=$(counting_cpu arm_dsu_0)
	modprobe pmu-lookup-sample pmu=arm_dsu_1 "cpu=$own" config=$write_back
	taskset -c "$own" profiled cleans=1000
	taskset -c "$other" profiled cleans=77
	tap_is "clusters: a DSU counts its own CPUs only" "$(sample_counts)" 1000
	rmmod pmu-lookup-sample
	tap_like "clusters: a CPU of another is refused" \
		"$(modprobe pmu-lookup-sample pmu=arm_dsu_1 "cpu=$other" 2>&1)" 'Invalid argument'
}

run_cases 'overflow cycles hotplug unload' "$@"
