#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# Modules and devices that come and go.
#
# test: in_use,gap,unbind @zoo
# test: load,conflict @pair
# soak: in_use,gap,unbind @zoo @full
# soak: load @pair @full
# soak: conflict @pair @full --append kmemleak=off
# soak: in_use,unbind,load,conflict @stress --board v9:2+acpi
# soak: gap,unbind @ampere

# shellcheck source=tools/tests/selftests/stress/lib/stress.sh
. "$(dirname "$0")/lib/stress.sh"

in_tree=(coresight-{etm4x,tmc,funnel,replicator,trbe})

case_load()
{
	local files cycles

	cycles=$(figure 4 1000)
	mapfile -t files < <(modinfo -n "$core" "${drivers[@]}")
	unload_ours
	survives "$cycles load cycles in random order" load "$cycles" "${files[@]}"
	load_ours
	all_well load
}

case_in_use()
{
	local device used=$core

	for device in $(path_devices "$(basename "$(realpath "$pmu/cpu$first")")"); do
		used+=" $(basename "$(realpath "$devices/$device/../driver/module")")"
	done
	records "no module of its path unloads during a recording" 'exact exact' thread "$first" \
		"run=for name in $used; do rmmod \$name 2>&1 | grep -q 'in use' || exit; done" \
		"$first"
	tap_is "a buffer that outlives its event holds the core, until it is unmapped" \
		"$(stress outlive 2>&1)" '1 0'
	all_well "unloading in use"
}

# No search for leaks can follow: the in-tree drivers never free their lists of names.
case_conflict()
{
	local before

	have "$(modinfo -n coresight 2>/dev/null)" "the in-tree drivers, as modules" || return 0
	mark_log
	records "the in-tree drivers do not load during our recording" 'exact exact' \
		thread "$first" 'run=! modprobe coresight 2>/dev/null' "$first"
	logged "a line names that conflict" "in-tree coresight module conflicts"

	unload_ours
	tap_check "they load once ours are gone" modprobe -a "${in_tree[@]}"
	before=$(graph)
	mark_log
	tap_like "ours then refuse to load" "$(modprobe "$core" 2>&1)" 'resource busy'
	logged "a line names this conflict" "conflicts with the in-tree coresight drivers"
	tap_is "their devices are unharmed" "$(graph)" "$before"
	tap_is "their events still open" "$(try-event -c "$first")" ok

	rmmod "${in_tree[@]}" coresight
	tap_check "ours load once they are gone" load_ours
	all_well conflict
}

# The devices from the first CPU to its sink.
path_devices()
{
	local device=$1 link

	echo "$device"
	[[ $device != "$sink" ]] || return 0
	for link in "$devices/$device"/connections/out:*; do
		[[ -e $link ]] && link=$(realpath "$link") && path_devices "${link##*/}" >"$device" &&
			cat "$device" && return
	done
	return 1
}

case_gap()
{
	local before device hardware driver

	have "$stranger" "a CPU on another sink" || return 0
	before=$(graph)
	for device in $(path_devices "$(basename "$(realpath "$pmu/cpu$first")")"); do
		hardware=$(realpath "$devices/$device/..")
		driver=$(realpath "$hardware/driver")
		mark_log
		records "unbinding $device ends its path with a gap, and no other" \
			'exact none exact gap:removed' thread "$first" \
			"run=echo ${hardware##*/} >$driver/unbind" "$first" "$stranger"
		logged "a line names $device" "$device was unbound"
		echo "${hardware##*/}" >"$driver/bind"
	done
	tap_is "binding again restores the graph and the names" "$(graph)" "$before"
	all_well "unbinding a path"
}

case_unbind()
{
	local before all=("$devices"/*) times

	times=$(figure "${#all[@]}" 200)
	before=$(graph)
	survives "$times unbinds and rebinds during recordings" unbind "$times"
	tap_is "the graph and the names are as before" "$(graph)" "$before"
	all_well unbind
}

run_cases 'in_use gap conflict unbind load' "$@"
