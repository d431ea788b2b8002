# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# This machine's CPUs and sinks, from sysfs.

pmu=/sys/bus/event_source/devices/cs_etm
devices=/sys/bus/coresight/devices

# Sets default_sink[CPU], reaches[CPU] (nearest sink first), cpus (those that
# are online and reach a sink) and sinks.
declare -a cpus sinks default_sink reaches

# Add the sinks downstream of device $2 to reaches[$1].
walk_outputs()
{
	local link name

	for link in "$2"/connections/out:*; do
		[[ -d $link ]] || continue
		cd -P "$link" || exit
		name=${PWD##*/}
		cd "$OLDPWD" || exit
		[[ -e $pmu/sinks/$name && $name == tmc* ]] && reaches[$1]+=" $name"
		walk_outputs "$1" "$devices/$name"
	done
}

# A TRBE, or else an ETR, or else the nearest sink.
best_sink()
{
	best=$1
	[[ $* =~ (trbe|tmc_etr)[0-9]+ ]] && best=${BASH_REMATCH[0]}
}

read_topology()
{
	local tracer cpu online best

	reaches=() default_sink=()
	for tracer in "$pmu"/cpu[0-9]*; do
		cpu=${tracer##*cpu}
		online=/sys/devices/system/cpu/cpu$cpu/online
		[[ ! -e $online || $(<"$online") == 1 ]] || continue
		[[ ! -e $pmu/sinks/trbe$cpu ]] || reaches[cpu]=" trbe$cpu"
		walk_outputs "$cpu" "$tracer"
	done
	cpus=("${!reaches[@]}")
	for cpu in "${cpus[@]}"; do
		# shellcheck disable=SC2086 # a list of names
		best_sink ${reaches[cpu]}
		default_sink[cpu]=$best
	done
	mapfile -t sinks < <(find "$pmu/sinks" \( -name 'tmc*' -o -name 'trbe*' \) -printf '%f\n' | sort)
}

# cpus_reaching SINK
cpus_reaching()
{
	local cpu

	for cpu in "${cpus[@]}"; do
		[[ "${reaches[cpu]} " != *" $1 "* ]] || echo "$cpu"
	done
}

# Sets first and its sink, and sibling and stranger: a CPU with the same default
# sink and one that cannot reach it. They are empty if there is none. other is
# the sibling or, where each CPU has a sink of its own, any third CPU.
# shellcheck disable=SC2034 # for the tests
choose_cpus()
{
	local cpu

	first=${cpus[0]} sibling='' stranger=''
	sink=${default_sink[first]}
	for cpu in "${cpus[@]:1}"; do
		[[ ${default_sink[cpu]} != "$sink" ]] || sibling=${sibling:-$cpu}
		[[ "${reaches[cpu]} " == *" $sink "* ]] || stranger=${stranger:-$cpu}
	done
	other=${sibling:-${cpus[2]-}}
}

# counter SINK NAME
counter()
{
	echo "$(<"$devices/$1/stats/$2")"
}

# The number of trace IDs in use, over all sinks.
ids_used()
{
	local name sum=0

	for name in "${sinks[@]}"; do
		sum=$((sum + $(<"$devices/$name/trace_ids_used")))
	done
	echo "$sum"
}

# preferred_id CPU
preferred_id()
{
	printf '0x%02x' $((0x10 + 2 * $1))
}
