#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# Tracing through sysfs, and strobing through configfs. The first three cases are
# written for the in-tree drivers, and run unchanged on those and on ours.
#
# test: vendor,values,chromeos --drivers mainline
# test:
# test: vendor,pointer,idle,unbind,unload @zoo
# soak: vendor,values,chromeos --drivers mainline --kernel latest --perf latest
# soak: --kernel {latest,debug,rt,16k} --perf latest
# soak: vendor,pointer,reads --board duo+{writeback,soc600,catu,sysreg}
# soak: vendor,pointer,idle,unbind,unload @zoo @full

# shellcheck source=tools/tests/selftests/lib/test.sh
. "$(dirname "$0")/lib/test.sh"

# Sets tracer and tmc: the folders of the first CPU's tracer, and of its last TMC.
choose_devices()
{
	tracer=$(realpath "$pmu/cpu$first")
	sink=${reaches[first]##* }
	tmc=$devices/$sink
}

# put FILE VALUE: prints the error, if there is one.
put()
{
	{ echo "$2" >"$1"; } 2>&1 | sed 's/.*: //'
}

take()
{
	# shellcheck disable=SC2002 # the result is cat's error
	cat "/dev/$sink" 2>&1 >"${1:-/dev/null}" | sed 's/.*: //'
}

# Only spin() is traced, in user space.
filter_spin()
{
	echo 1 >"$tracer/reset"
	echo 0x48000000 >"$tracer/mode"
	echo 0 >"$tracer/addr_idx"
	"$workload" where >"$tracer/addr_range"
}

start()
{
	echo 1 >"$tmc/enable_sink"
	echo 1 >"$tracer/enable_source"
}

stop()
{
	echo 0 >"$tracer/enable_source"
	echo 0 >"$tmc/enable_sink"
}

# describe FOLDER: with FOLDER/dump, that makes a snapshot in Arm's format.
describe()
{
	cp "$workload" "$1/code"
	printf '%s\n' '[snapshot]' version=1.0 '[device_list]' cpu=cpu.ini etm=etm.ini \
		'[trace]' metadata=trace.ini >"$1/snapshot.ini"
	printf '%s\n' '[device]' name=cpu class=core type=ARMv8-A '[dump]' file=code \
		address=0x400000 >"$1/cpu.ini"
	printf '%s\n' '[device]' name=etm class=trace_source type=ETM4 '[regs]' \
		"TRCCONFIGR=$(<"$tracer/mgmt/trcconfig")" "TRCTRACEIDR=$(<"$tracer/mgmt/trctraceid")" \
		"TRCIDR0=$(<"$tracer/trcidr/trcidr0")" "TRCIDR1=$(<"$tracer/trcidr/trcidr1")" \
		"TRCIDR2=$(<"$tracer/trcidr/trcidr2")" "TRCIDR8=$(<"$tracer/trcidr/trcidr8")" \
		>"$1/etm.ini"
	printf '%s\n' '[trace_buffers]' buffers=tmc '[tmc]' name=tmc file=dump format=coresight \
		'[core_trace_sources]' cpu=etm >"$1/trace.ini"
}

# dump_has NAME FOLDER INSTRUCTIONS
dump_has()
{
	describe "$2"
	decoded "$1" '=~' "(whole|partial): [0-9]+ bytes, $3 instructions" verdict "$2"
}

case_vendor()
{
	choose_devices
	for sink in ${reaches[first]}; do
		tmc=$devices/$sink
		mkdir "$sink"
		echo 0 >"$tmc/enable_sink"
		[[ $sink != tmc_etr* ]] || set_until_done "$tmc/buffer_size" 0x200000
		filter_spin
		start
		tap_is "$sink: both ends read as enabled" \
			"$(cat "$tmc/enable_sink" "$tracer/enable_source" | xargs)" '1 1'
		"$workload" "on=$first" loop_b=1000 loop=5000 loop_c=1000
		describe "$sink"
		echo 0 >"$tracer/enable_source"
		tap_cmp "$sink: the write pointer has moved" $(($(<"$tmc/mgmt/rwp") % 4096)) -gt 0
		cat "/dev/$sink" >"$sink/dump"
		echo 0 >"$tmc/enable_sink"
		decoded "$sink: the dump has the function, and nothing else" '=~' \
			'(whole|partial): [0-9]+ bytes, 15002 instructions' verdict "$sink"
		tap_is "$sink: it reads once" "$(take)" 'Invalid argument'
	done
	echo 1 >"$tracer/reset"
}

case_values()
{
	choose_devices
	echo 1 >"$tracer/reset"
	tap_is "a reset leaves tracing started" "$(<"$tracer/mode")" 0x8000000
	tap_is "a source needs a sink" "$(put "$tracer/enable_source" 1)" 'Invalid argument'
	tap_is "but can always be disabled" "$(put "$tracer/enable_source" 0)" ''
	tap_is "a flag is a number" "$(put "$tmc/enable_sink" yes)" 'Invalid argument'
	tap_is "a buffer is whole pages" "$(put "$tmc/buffer_size" 1000)" 'Invalid argument'
	tap_is "an index has a limit" \
		"$(put "$tracer/addr_idx" "$(printf %x $((2 * $(<"$tracer/nr_addr_cmp"))))")" \
		'Invalid argument'
	echo 1 >"$tracer/addr_idx"
	tap_is "a range takes an even one" "$(put "$tracer/addr_range" '10 20')" \
		'Operation not permitted'
	echo 2 >"$tracer/addr_idx"
	tap_is "a range goes up" "$(put "$tracer/addr_range" '20 10')" 'Invalid argument'
	tap_is "and has two ends" "$(put "$tracer/addr_range" 20)" 'Invalid argument'
	echo '10 0x20' >"$tracer/addr_range"
	echo 8000850 >"$tracer/mode"
	tap_is "values are hexadecimal" "$(cat "$tracer"/{addr_idx,addr_range,mode} | xargs)" \
		'0x2 0x10 0x20 0x8000850'
	start
	tap_is "the mode reaches the tracer" $(($(<"$tracer/mgmt/trcconfig") & 0x1ff8)) $((0x848))
	stop
	take
	echo 1 >"$tracer/reset"
}

case_chromeos()
{
	local params=config/cs-syscfg/features/strobing/params

	mkdir config && mount -t configfs none config
	echo 0x400 >$params/window/value
	echo 0x4000 >$params/period/value
	tap_is "the text comes back" "$(cat $params/{window,period}/value | xargs)" '0x400 0x4000'
	echo 512 >$params/window/value
	echo 10000 >$params/period/value
	tap_is "decimal is taken" "$(cat $params/{window,period}/value | xargs)" '0x200 0x2710'
	tap_is "an event for autofdo opens" \
		"$(try-event -c "$first" "$(<"$pmu/events/autofdo")")" ok
	echo 5000 >$params/window/value
	umount config
}

case_exclude()
{
	choose_devices
	mkdir dump
	filter_spin
	echo 2 >"$tracer/addr_idx"
	read -r low _ < <("$workload" where)
	echo "$low $(printf %x $((low + 0xfff))) 1" >"$tracer/addr_range"
	start
	"$workload" "on=$first" loop=5000
	stop
	take dump/dump
	describe dump
	decoded "an excluded range wins over an included one" '=~' ' 0 instructions' verdict dump
	echo 1 >"$tracer/reset"
}

# The ring wraps many times.
case_pointer()
{
	local seen=() i

	choose_devices
	mkdir dump
	[[ $sink != tmc_etr* ]] || set_until_done "$tmc/buffer_size" 0x10000
	filter_spin
	start
	for i in 1 2 3 4; do
		"$workload" "on=$first" loop=$((i % 2 ? 200001 : 3000))
		seen+=("$(<"$tmc/mgmt/rwp")")
	done
	stop
	tap_is "the write pointer goes on moving after a wrap" \
		"$(printf '%s\n' "${seen[@]}" | uniq | wc -l)" 4
	take dump/dump
	tap_is "the dump is a whole buffer" "$(stat -c %s dump/dump)" $(($(<"$tmc/buffer_size")))
	tap_is "it starts with a barrier" "$(od -An -tx4 -N16 dump/dump | xargs)" \
		'7fffffff 7fffffff 7fffffff 7fffffff'
	describe dump
	decoded "it decodes" '=~' ' [0-9]{6} instructions' verdict dump
	echo 1 >"$tracer/reset"
}

case_reads()
{
	choose_devices
	mkdir one two
	filter_spin
	start
	"$workload" "on=$first" loop=1000
	exec 3<"/dev/$sink"
	tap_is "a second reader is refused" "$(take)" 'Device or resource busy'
	cat <&3 >one/dump
	exec 3<&-
	"$workload" "on=$first" loop=2000
	stop
	exec 3<"/dev/$sink"
	echo 1 >"$tmc/enable_sink"
	tap_is "and so is a start during a read" "$(put "$tracer/enable_source" 1)" \
		'Device or resource busy'
	cat <&3 >two/dump
	exec 3<&-
	stop
	dump_has "a running sink can be read" one 3002
	dump_has "and then starts again, empty" two 6002
	echo 1 >"$tracer/reset"
}

case_perf()
{
	choose_devices
	start
	refused "perf during sysfs mode" "open EBUSY" "in use by sysfs mode" -c "$first"
	stop
	take

	make_gates gate
	start_recording during -e cs_etm//u --per-thread -- "$workload" "on=$first" tid=gate.at \
		read=gate.go loop=1000
	await gate
	mark_log
	echo 1 >"$tmc/enable_sink"
	tap_is "sysfs mode during perf" "$(put "$tracer/enable_source" 1)" 'Device or resource busy'
	tap_like "one line gives the cause" "$(new_log)" "^cs_etm: $line"'in use by a perf'"$line\$"
	tap_is "nor can the sink be read" "$(take)" 'Device or resource busy'
	stop
	release gate
	finish_recording during "$recorder"
	decoded "the recording is unharmed" = 1000 turns during spin
}

case_idle()
{
	local online=/sys/devices/system/cpu/cpu$first/online

	choose_devices
	mkdir dump
	filter_spin
	start
	"$workload" "on=$first" repeat=5 loop=1000 sleep=30
	stop
	take dump/dump
	dump_has "trace outlasts idle states" dump 15010

	start
	echo 0 >"$online"
	tap_is "an offline CPU's source stays enabled" "$(<"$tracer/enable_source")" 1
	echo 1 >"$online"
	"$workload" "on=$first" loop=1000
	stop
	mkdir replugged
	take replugged/dump
	dump_has "it traces again when it is back" replugged 3002

	echo 0 >"$online"
	echo 1 >"$tmc/enable_sink"
	tap_is "but cannot be enabled meanwhile" "$(put "$tracer/enable_source" 1)" 'No such device'
	echo 1 >"$online"
	stop
	echo 1 >"$tracer/reset"
}

case_unbind()
{
	local device hardware driver

	choose_devices
	for device in "$tmc" "$tracer"; do
		hardware=$(realpath "$device/..")
		driver=$(realpath "$hardware/driver")
		start
		[[ $device != "$tmc" ]] || exec 3<"/dev/$sink"
		echo "${hardware##*/}" >"$driver/unbind"
		[[ $device != "$tmc" ]] ||
			tap_like "an open file outlives its sink" "$(cat <&3 2>&1)" 'No such device'
		exec 3<&-
		echo "${hardware##*/}" >"$driver/bind"
		tap_is "unbinding ${device##*/} disables the source" "$(<"$tracer/enable_source")" 0
	done
	stop
	take
	tap_is "no trace ID is left behind" "$(ids_used)" 0
}

case_unload()
{
	choose_devices
	start
	tap_like "a driver stays while it traces" "$(rmmod csperf-etm4 2>&1)" 'in use'
	tap_check "csperf-sysfs unloads all the same" rmmod csperf-sysfs
	tap_is "and perf can trace again" "$(try-event -c "$first")" ok
	tap_check "it loads again" modprobe csperf-sysfs
	stop
}

run_cases 'vendor values chromeos exclude pointer reads perf unbind unload' "$@"
