#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# What is particular to a TRBE: trace without frames or copies, a late interrupt,
# faults, idle, KVM and KPTI. The other selftests run on it too.
#
# test: @armv9
# test: default,idle,hotplug,kvm --board v9:2+spe-packed+dsu+vhe+idle --kernel latest --perf latest
# test: default @large_pages_v9
# test: kpti --board clusters:1x2+ete+spe --append kpti=1
# soak: @armv9 --kernel {latest,debug,rt,16k,64k} --perf latest
# soak: default,small,full,hotplug,reload,unbind --board v9:4+spe+dsu+acpi --kernel {debug,latest}
# soak: kvm --board v9:2+vhe --append kvm-arm.mode=nvhe --kernel latest
# soak: beside_etr --board duo+ete{,+acpi}

# shellcheck source=tools/tests/selftests/lib/test.sh
. "$(dirname "$0")/lib/test.sh"

# total COUNTER: over all TRBEs.
total()
{
	awk '{ n += $1 } END { print n }' "$devices"/trbe*/stats/"$1"
}

case_default()
{
	tap_is "default: each CPU has its own" "$(cat "$pmu"/cpu*/default_sink | xargs)" \
		"$(printf 'trbe%d\n' "${cpus[@]}" | xargs)"
	tap_is "default: it shows its alignment" "$(<"$devices/trbe$first/align")" 40
}

# The buffer holds the whole run, so that the reader need not keep up.
case_late()
{
	local copied losses drains

	choose_count 3000000
	touch "$FAULT_DIR/late-irq-trbe$first"
	copied=$(total copied_bytes) losses=$(total losses) drains=$(total drains)
	reader=${cpus[-1]} record late -e cs_etm//u -m,8M -- "$workload" "on=$first" "loop=$n"
	tap_cmp "late: the TRBE asks for service" $(($(total drains) - drains)) -ge 3
	tap_is "late: no byte is copied, and no loss counted" \
		"$(total copied_bytes) $(total losses)" "$copied $losses"
	decoded "late: all $n turns decode" = $((3 * n + 2)) profiled late instructions spin
	whole late late

	reader=${cpus[-1]} record framed -e cs_etm//u --per-thread -m,8M -- "$workload" \
		"on=$first" "loop=$n"
	decoded "late: so they do in frames" = $((3 * n + 2)) profiled framed instructions spin
	whole framed framed
	rm "$FAULT_DIR/late-irq-trbe$first"
}

# overrun NAME OPTION...: each turn of spin makes two bytes, and the calls make
# none while the last interrupt comes. A Neoverse N2 strays at every other wrap.
overrun()
{
	local losses

	choose_count 2000
	losses=$(total losses)
	record "$1" -e cs_etm/branch_broadcast/u -m,8M "${@:2}" \
		--filter "$(printf "filter %s @ $workload," spin_b spin)filter spin_c @ $workload" -- \
		"$workload" "on=$first" "loop_b=$n" loop=1500000 calls=1000000 "loop_c=$n"
	tap_cmp "$1: the losses are counted" $(($(total losses) - losses)) -ge 1
	decoded "$1: trace is whole before and after" = "$n $n" turns "$1" spin_b spin_c
	decoded "$1: the gap is flagged, and nothing else is amiss" = 'sink overrun' gap_causes "$1"
}

case_overrun()
{
	touch "$FAULT_DIR/held-irq-trbe$first"
	overrun overrun
	overrun overrun-framed --per-thread
	rm "$FAULT_DIR/held-irq-trbe$first"
}

# Buffers that are too small for a window, and the smallest that are not.
case_small()
{
	local size

	for size in 4K 8K 16K 32K 64K; do
		plan_tour "${cpus[@]}"
		record "$size" -e cs_etm//u "-m,$size" --filter "filter spin @ $workload" -- \
			"$workload" "${steps[@]}"
		decoded "small: -m,$size is exact" = "$tour" turns_by "$size" cpu spin
	done
}

# stalled NAME OPTION...: the reader is stopped for the middle of the run.
stalled()
{
	choose_count 2000
	make_gates "$1-a" "$1-b"
	start_controlled "$1" -e cs_etm//u -m,128K "${@:2}" -- "$workload" "on=$first" "loop_b=$n" \
		"tid=$1-a.at" "read=$1-a.go" loop=2000000 "tid=$1-b.at" "read=$1-b.go" sleep=20 "loop_c=$n"
	await "$1-a"
	kill -STOP "$recorder"
	release "$1-a"
	await "$1-b"
	kill -CONT "$recorder"
	tell "$1" ping
	tell "$1" ping
	release "$1-b"
	finish_recording "$1" "$recorder"
	decoded "$1: trace is whole before and after" = "$n $n" turns "$1" spin_b spin_c
	decoded "$1: the gap is flagged" '=~' 'buffer full.*status 1$' verdict "$1"
}

case_full()
{
	stalled full
	stalled full-cpu -C "$first"
}

case_abort()
{
	local fault=$FAULT_DIR/mem-error-trbe$first

	choose_count 2000
	make_gates a b
	mark_log
	start_recording abort -e cs_etm//u --per-thread -- "$workload" "on=$first" "loop_b=$n" \
		tid=a.at read=a.go sleep=1 loop=200000 tid=b.at read=b.go sleep=300 "loop_c=$n"
	await a
	touch "$fault"
	release a
	await b
	rm "$fault"
	release b
	finish_recording abort "$recorder"
	tap_like "abort: the log names it" "$(new_log)" "trbe$first could not write to memory"
	decoded "abort: trace is whole before and after" = "$n $n" turns abort spin_b spin_c
	decoded "abort: the gap is flagged" '=~' 'fault.*status 1$' verdict abort
}

# Linux counts an attempt as rejected if the call to firmware returns, as in QEMU.
power_downs()
{
	awk '{ n += $1 } END { print n }' "/sys/devices/system/cpu/cpu$1/cpuidle/state1/"{usage,rejected}
}

# Each sleep takes the CPU's power, and with it the TRBE's registers.
case_idle()
{
	local before mode

	choose_count 2000
	before=$(power_downs "${cpus[-1]}")
	for mode in '' --per-thread --all-cpus; do
		record "idle$mode" -e cs_etm//u $mode -- "$workload" \
			"on=${cpus[-1]}" repeat=10 "loop=$n" sleep=30
		decoded "idle$mode: every turn decodes" = $((10 * n)) turns "idle$mode" spin
	done
	tap_cmp "idle: the CPU has been without power" "$(power_downs "${cpus[-1]}")" -gt "$before"
}

# The second loop needs the interrupt, which the CPU has lost meanwhile.
case_hotplug()
{
	local last=${cpus[-1]}

	choose_count 2000
	make_gates a
	start_recording hotplug -e cs_etm/branch_broadcast/u --per-thread -- "$workload" \
		"on=$last" "loop=$n" tid=a.at read=a.go "on=$last" "loop_b=${n}00"
	await a
	echo 0 >"/sys/devices/system/cpu/cpu$last/online"
	echo 1 >"/sys/devices/system/cpu/cpu$last/online"
	release a
	finish_recording hotplug "$recorder"
	decoded "hotplug: a thread is traced before and after" = "$n ${n}00" turns hotplug spin spin_b
	whole hotplug hotplug

	start_recording offline -e cs_etm//u -a -- "$workload" "on=$last" "loop=$n" "on=$first" \
		tid=a.at read=a.go
	await a
	echo 0 >"/sys/devices/system/cpu/cpu$last/online"
	release a
	finish_recording offline "$recorder"
	echo 1 >"/sys/devices/system/cpu/cpu$last/online"
	decoded "hotplug: a CPU that goes leaves its trace" = "$last:$n" turns_by offline cpu spin
}

case_reload()
{
	local last=${cpus[-1]}

	echo 0 >"/sys/devices/system/cpu/cpu$last/online"
	tap_check "reload: it unloads with a CPU offline" rmmod csperf-trbe
	tap_is "reload: nothing is left" \
		"$(find "$devices" "$pmu/sinks" -name 'trbe*'; grep trbe /proc/interrupts)" ''
	modprobe csperf-trbe
	tap_is "reload: an offline CPU has no sink" "$(find "$devices" -name "trbe$last")" ''
	echo 1 >"/sys/devices/system/cpu/cpu$last/online"

	choose_count 200000
	record reload -e cs_etm/branch_broadcast/u --per-thread -- "$workload" "on=$last" "loop=$n"
	decoded "reload: it gets one as it comes, with the interrupt" = "$last:$n" \
		turns_by reload cpu spin
}

# From Linux 6.14 on, KVM stops a TRBE for a guest only if it knows that it runs.
case_kvm()
{
	local tracing=/sys/kernel/tracing drains

	printf 'p:kvm_told/%s kvm_%s_trbe\n' on enable off disable >$tracing/kprobe_events
	echo 1 >$tracing/events/kvm_told/enable
	drains=$(total drains)
	plan_tour "${cpus[@]}"
	record kvm -e cs_etm//u -- "$workload" "${steps[@]}"
	drains=$(($(total drains) - drains))
	echo 0 >$tracing/events/kvm_told/enable
	tap_like "kvm: it is told of each of $drains starts and stops" \
		"$(awk '{ print $1, $2 }' $tracing/kprobe_profile | xargs)" "^on $drains off $drains\$"
	decoded "kvm: the recording is exact" = "$tour" turns_by kvm cpu spin
	: >$tracing/kprobe_events
}

case_unbind()
{
	local driver=/sys/bus/platform/drivers/csperf-trbe device

	device=$(basename "$(realpath "$devices/trbe$first/..")")
	choose_count 2000
	make_gates a
	start_recording unbind -e cs_etm//u -- "$workload" "on=$first" "loop=$n" tid=a.at read=a.go \
		"loop_b=$n"
	await a
	tap_like "unbind: the module stays while it is in use" "$(rmmod csperf-trbe 2>&1)" 'in use'
	echo "$device" >$driver/unbind
	release a
	finish_recording unbind "$recorder"
	decoded "unbind: the trace before it is kept" = "$n 0" turns unbind spin spin_b
	decoded "unbind: the rest is a gap" '=~' 'status 1$' verdict unbind

	echo "$device" >$driver/bind
	plan_tour "${cpus[@]}"
	record bound -e cs_etm//u -- "$workload" "${steps[@]}"
	decoded "unbind: it works again once it is bound" = "$tour" turns_by bound cpu spin
}

case_beside_etr()
{
	local bytes

	case_default
	choose_count 2000
	bytes=$(total bytes)
	record etr -e cs_etm/@tmc_etr0/u --per-thread -- taskset -c "$first" "$workload" "loop=$n"
	decoded "beside_etr: an ETE can feed the ETR" = "$n" turns etr spin
	tap_is "beside_etr: and then its TRBE gets nothing" "$(total bytes)" "$bytes"
}

case_kpti()
{
	tap_like "kpti: the refusal names the cause" "$(dmesg)" 'cannot use TRBE: KPTI .* kpti=off'
	tap_like "kpti: so does SPE's" "$(dmesg)" 'cannot use SPE: KPTI .* kpti=off'
	tap_is "kpti: the shared sink is the default" "$(<"$pmu/cpu$first/default_sink")" tmc_etr0
	plan_tour "${cpus[@]}"
	record kpti -e cs_etm//u -- "$workload" "${steps[@]}"
	decoded "kpti: a recording is exact" = "$tour" turns_by kpti cpu spin
}

run_cases 'default late overrun small full abort idle hotplug reload unbind' "$@"
