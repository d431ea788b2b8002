#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# SPE's samples are the program's, its snapshots follow the head, and its driver
# comes and goes cleanly. The counts are those of the virtual board, where every
# instruction is one operation.
#
# test: @large_pages_v9
# test: two_pages @large_pages_v9
# test: samples,memory,snapshot,generic,discard --board v9:2+spe-packed+dsu+vhe+idle --kernel latest --perf latest
# soak: --board v9:4+spe+dsu{,+acpi} --kernel {lts,debug,latest}
# soak: samples,snapshot,two_pages --board v9:4+spe+dsu --kernel 64k

# shellcheck source=tools/tests/selftests/lib/test.sh
. "$(dirname "$0")/lib/test.sh"

# With -c 1024 a sample comes every 1,025 instructions, and a turn of each loop has four.
turns=1025000
samples=4000
page_kib=$(($(getconf PAGESIZE) / 1024))
loops=(profiled "loads=$turns" "stores=$((turns / 2))")

# use_driver ours|in-tree
use_driver()
{
	if [[ $1 == ours ]]; then
		modprobe -r arm_spe_pmu && modprobe csperf-spe
	else
		modprobe -r csperf-spe && modprobe arm_spe_pmu
	fi || tap_fail "$case: the driver is $1"
}

# attribute NAME
attribute()
{
	record "$1" -e arm_spe//u -c 1024 -- taskset -c "${cpus[-1]}" "${loops[@]}"
	decoded "$1: read_table has $samples samples" -le 1 samples_off "$1" read_table $samples
	decoded "$1: write_journal has half as many" -le 1 \
		samples_off "$1" write_journal $((samples / 2))
	decoded "$1: they are the program's, on its CPU" = "profiled:${cpus[-1]}" \
		sampled_as "$1" read_table
	decoded "$1: none is of the kernel" = 0 records_like "$1" '(PC|TGT) \w+ el[12]'
}

# attribute_data NAME
attribute_data()
{
	set_until_done /proc/sys/kernel/kptr_restrict 2
	tap_check "$1: perf mem records" "$PERF" mem record -U -c 1024 -o "$1" --no-buildid \
		--no-bpf-event -- profiled loads=200000 stores=200000
	decoded "$1: each loop touches its own array" = 'read_table:table write_journal:journal' \
		data_touched "$1"
	decoded "$1: only loads and stores are sampled" = 0 records_unlike "$1" ' (LD|ST) '
}

case_samples()
{
	attribute samples
	decoded "samples: cstrace points to perf report" '=~' 'SPE.*perf report.*status 2$' verdict samples
}

case_memory()
{
	attribute_data memory
}

case_in_tree()
{
	use_driver in-tree
	attribute in-tree
	attribute_data in-tree-memory
	tap_like "in-tree: its snapshots can be read by the head alone only until they wrap" \
		"$(spe-reader snapshot 64 100 300 300)" "^new whole samples$line.the head fell back\$"
	tap_like "in-tree: ours will not load beside it, and says why" \
		"$(modprobe csperf-spe 2>&1) $(dmesg | grep csperf.spe | tail -1)" 'busy.*modprobe -r arm_spe_pmu'
	use_driver ours
}

# filtered NAME TERMS
filtered()
{
	record "$1" -e "arm_spe/$2/u" -c 256 --per-thread -- profiled loads=100000 stores=100000
	decoded "$2: there are records" -gt 10 records_like "$1" PC
}

case_filters()
{
	filtered branch branch_filter,jitter
	decoded "branch_filter: all are branches" = 0 records_unlike branch ' B .*TGT'
	decoded "branch_filter: a loop's goes back to its start" = -12 hottest_jump branch
	filtered store store_filter,pa_enable
	decoded "store_filter: all are stores, with a physical address" = 0 \
		records_unlike store ' ST .* PA 0x'
	filtered slow min_latency=30
	decoded "min_latency: none is quicker" = 40 least_latency slow
	filtered refill event_filter=8
	decoded "event_filter: all have the event" = 0 records_unlike refill L1D-REFILL
	filtered hit load_filter,inv_event_filter=8
	decoded "inv_event_filter: none has the event" = 0 records_like hit L1D-REFILL
}

# The buffers hold the whole run, so that the reader need not keep up.
case_system()
{
	record system -e arm_spe// -a -c 1024 -m,32M -- taskset -c "$first" "${loops[@]}"
	decoded "system: the program has its samples" -ge $((samples * 9 / 10)) \
		samples_in system read_table
	decoded "system: so has the kernel" -gt 100 records_like system 'PC \w+ el[12]'
	decoded "system: each has a context and a time" = 0 records_unlike system 'CONTEXT .* TS '
}

case_discard()
{
	record discard -e arm_spe/discard/u -- "${loops[@]}"
	decoded "discard: nothing is written" = 0 records_like discard PC
}

case_snapshot()
{
	# 128 KiB hold 2,048 records of the largest size.
	record short -e arm_spe//u -c 1024 --per-thread -Se -m,128K -- profiled "loads=$((turns / 4))"
	decoded "snapshot: before a wrap it has all samples" -le 1 \
		samples_off short read_table $((samples / 4))

	record wrapped -e arm_spe/ts_enable/u -c 1024 --per-thread -Se -m,128K -- \
		profiled "stores=$turns" "loads=$((turns * 2 + RANDOM))" "stores=$((turns / 8))"
	decoded "snapshot: after one it is 90% full" -ge $((2048 * 9 / 10)) records_like wrapped PC
	decoded "snapshot: the oldest samples are gone, the rest in order" = \
		'read_table write_journal' loop_order wrapped
	decoded "snapshot: it ends with the newest" -le 1 \
		samples_off wrapped write_journal $((samples / 8))
	decoded "snapshot: no record is a part of one" = 0 \
		records_unlike wrapped '^ PC [^P]*(GP-REG[^P]*)? TS [0-9]+$'
}

case_generic()
{
	local new='new whole samples' lapped='lapped whole samples [0-9]+ fill (9[0-9]|100)%'

	tap_like "generic: snapshots give each record once, in order" \
		"$(spe-reader snapshot 64 100 300 300 5000 1 300 777 200)" \
		"^($new$line.){3}$lapped.($new$line.){2}$lapped.$new$line.ok\$"
}

# Only where records have one size. Elsewhere the page is wiped as it wraps.
case_one_page()
{
	local k=$page_kib

	tap_like "one_page: each record comes once" \
		"$(spe-reader snapshot "$k" "$k" $((2 * k)) $((4 * k)) $((3 * k)) "$k")" 'ok$'
}

case_full()
{
	tap_like "full: the loss is flagged, and sampling resumes" \
		"$(spe-reader stream 64 200 200 5000 200 200 | cut -d' ' -f2 | xargs)" \
		'^whole whole gap whole whole ok$'
}

# Between two looks come records for a little over a page. With two large pages, only
# a limit inside a page leaves room for them.
case_two_pages()
{
	local n=$((6 * page_kib))

	tap_like "two_pages: a reader that keeps up loses nothing" \
		"$(spe-reader stream $((2 * page_kib)) $n $n $n $n $n $n $n $n | cut -d' ' -f2 | xargs)" \
		'^(whole ){8}ok$'
}

case_beside_trace()
{
	local profiler

	choose_count 2000
	make_gates a
	start_recording profile -e arm_spe//u -c 256 -C "$first" -m,32M -- \
		"$workload" tid=a.at read=a.go
	profiler=$recorder
	await a
	record trace -e cs_etm//u --per-thread -- "$workload" "on=$first" "loop=${n}00"
	release a
	finish_recording profile "$profiler"
	decoded "beside_trace: the trace is exact" = "${n}00" turns trace spin
	decoded "beside_trace: the same run has its samples" -le 1 \
		samples_off profile spin $((n * 300 / 257))
}

# bad_terms ERRNO MESSAGE_REGEX FIELD...
bad_terms()
{
	tap_like "terms: ${*:3} is refused, with the cause" \
		"$(${wrapper-} spe-reader open "${@:3}") $(dmesg | grep csperf.spe | tail -1)" "^$1 .*csperf-spe.*$2"
}

case_terms()
{
	local nobody='setpriv --reuid 65534 --regid 65534 --clear-groups'

	tap_is "terms: all the flags at once are fine" "$(spe-reader open config=0x700010007)" ok
	bad_terms EINVAL 'bits 0x100 of config ' config=0x100
	bad_terms EINVAL 'bits 0x1000 of config2 ' config2=0x1000
	bad_terms EOPNOTSUPP 'cannot filter on events 0x1;' config1=3
	bad_terms EINVAL 'by frequency' freq
	bad_terms EOPNOTSUPP 'idle task' exclude_idle
	set_until_done /proc/sys/kernel/perf_event_paranoid 2
	tap_is "terms: anybody may profile their own code" "$($nobody spe-reader open)" ok
	wrapper=$nobody bad_terms EACCES 'pa_enable' config=2
}

case_lifetime()
{
	local online=/sys/devices/system/cpu/cpu${cpus[-1]}/online i

	make_gates a
	start_recording lifetime -e arm_spe//u -c 1024 --per-thread -- "$workload" \
		"on=${cpus[-1]}" loop=1025000 tid=a.at read=a.go "on=${cpus[-1]}" loop_b=1025000
	await a
	tap_like "lifetime: the module stays while it is in use" "$(rmmod csperf-spe 2>&1)" 'in use'
	echo 0 >"$online"
	echo 1 >"$online"
	release a
	finish_recording lifetime "$recorder"
	decoded "lifetime: the samples before a hotplug are there" -le 1 samples_off lifetime spin 3000
	decoded "lifetime: and those after it" -le 1 samples_off lifetime spin_b 3000

	start_recording offline -e arm_spe// -a -m,16K -- "$workload" tid=a.at read=a.go
	await a
	echo 0 >"$online"
	release a
	finish_recording offline "$recorder"

	for i in 1 2 3; do
		{ rmmod csperf-spe && modprobe csperf-spe; } || tap_fail "lifetime: load $i"
	done
	echo 1 >"$online"
	tap_like "lifetime: a CPU that was offline at the load is profiled" \
		"$(taskset -c "${cpus[-1]}" spe-reader stream 64 300 300)" 'samples [23][0-9]{2} .*ok$'
}

all='samples memory filters system discard snapshot generic one_page full beside_trace terms'
run_cases "$all lifetime in_tree" "$@"
