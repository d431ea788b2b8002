# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash disable=SC2154 # lib.sh sets the variables
# Counts that follow from the workloads' code, and agreement with perf.

is_whole()
{
	tap_like "$1: check finds no gap" "$(cstrace check "$@" 2>&1; echo "status $?")" \
		$'\nwhole: [1-9][0-9]* bytes, [1-9][0-9]* instructions\nstatus 0$'
}

tour='0:100 2:200 1:300 3:400 0:500 2:600'
for name in {own,mainline}-thread latest retstack broadcast; do
	is_whole "$name"
	tap_is "$name: instructions and calls are exact" \
		"$(counts "$name" outer middle leaf lib_spin syscalls spin)" \
		'4006/1 5000/1000 4000/2000 2102/1 153/1 6312/6'
	tap_is "$name: each turn is on its CPU" "$(turns "$name" spin 2)" "$tour"
done
# The dynamic libc calls the vDSO as it starts, and perf has that only from a build-ID cache.
agrees broadcast lts
agrees subject lts
# perf takes one buffer after the other, and each can end amid the other CPU's trace.
any_order=2 agrees own-cpus lts
agrees latest latest
tap_like "cycle counts are added up" "$(cstrace check broadcast)" ' timestamps=0 cycles=[1-9]'
tap_like "timestamps are counted" "$(cstrace check retstack)" ' timestamps=[1-9][0-9]* cycles=0'
tap_like "cstrace decodes on arm64 as on the host" "$(<native.out)" \
	"$(cstrace check own-thread | tail -n 1)\$"

is_whole overlap
tap_is "overlap: two IDs serve four CPUs" \
	"$(cstrace check overlap | awk '$1 == "id" { print $4 }' | sort -u | wc -l)" 2
tap_is "overlap: each turn is on its CPU" "$(turns overlap spin 2)" "$tour"
tap_like "overlap: perf refuses the file" \
	"$(host_perf lts script -i overlap.data --itrace=b 2>&1)" 'overlapping Trace IDs'
tap_is "check gives the ID map in order, with the sinks' names" \
	"$(cstrace check own-thread | awk '$1 == "id" { print $2, $3, $4 }' | tail -n 3 | xargs)" \
	'cpu=3 sink=tmc_etr1 id=0x16 cpu=0 sink=tmc_etr0 id=0x10 cpu=2 sink=tmc_etr1 id=0x14'

is_whole own-cpus
tap_is "mainline-cpus: one fragment holds both CPUs" \
	"$(host_perf lts report -D -i mainline-cpus.data --itrace=e 2>/dev/null |
		grep -c 'PERF_RECORD_AUX offset: .* size: 0x')" 1
for name in own-cpus mainline-cpus; do
	tap_is "$name: two threads on one sink are exact" "$(counts "$name" spin spin_b)" \
		'60040/20 120040/20'
	tap_like "$name: each loop has its own thread and CPU" \
		"$(turns "$name" spin 2) $(turns "$name" spin_b 2) $(turns "$name" spin 1) $(turns "$name" spin_b 1)" \
		'^0:20000 1:40000 [0-9]+:20000 [0-9]+:40000$'
	tap_is "$name: the threads differ" \
		"$({ turns "$name" spin 1; turns "$name" spin_b 1; } | cut -d: -f1 | sort -u | wc -l)" 2
done
is_whole threads
tap_is "threads: per-thread mode gives each loop to its thread" \
	"$(turns threads spin 1) $(turns threads spin_b 1)" "$(<threads.out)"

is_whole exec
tap_is "exec: a program that takes another's addresses is exact" "$(counts exec spin)" 3704/1
is_whole switching
tap_is "switching: so it is in a record that spans switches" "$(counts switching spin)" 74080/20
is_whole forks
tap_is "forks: children and their execs are exact" "$(counts forks spin lib_spin)" '934/2 62/1'
tap_is "system: tasks that share a CPU are exact" "$(counts system spin spin_b)" '546/3 272/1'
tap_is "system: no trace is given to the wrong code" \
	"$(cstrace check system | grep -c 'decode error')" 0

is_whole subject
profile=$(cstrace profile subject --symfs none --buildid-dir symfs/.debug --csv)
tap_is "subject: three libraries were loaded at one address" "$(uniq -c subject.out | xargs | cut -c 1-4)" '3 0x'
tap_is "subject: each has its own turns" "$(grep ^lib_spin, <<<"$profile" | xargs)" \
	'lib_spin,/tmp/a.so,1504,2 lib_spin,/tmp/b.so,602,1'
tap_like "subject: the vDSO comes from the build-ID cache" "$profile" \
	'__kernel_clock_gettime,\[vdso\],[1-9][0-9]*,7'$'\n'
tap_like "subject: stubs of the PLT have names" "$profile" $'\nclock_gettime@plt,/tmp/subject,[0-9]+,7\n'

tap_is "filter: a function is exact without its callers" "$(counts filter leaf middle)" '160/80 0/0'
is_whole kernel
ln -s kernel.data/data no-kcore.data
tap_like "kernel: --kcore gives each system call's handler" \
	"$(counts kernel syscalls __arm64_sys_getppid)" '^128/1 [1-9][0-9]*/25$'

# One more segment, as that of modules which lie on both sides of the kernel.
spanned_kernel()
(
	# shellcheck source=tools/tests/cstrace/forge.sh
	. "$tests/forge.sh"
	kcore=spanned.data/kcore_dir/kcore
	rm -rf spanned.data
	cp -r kernel.data spanned.data
	chmod u+w $kcore
	headers=$(od -An -tu2 -j56 -N2 $kcore)
	read -r address _ size < <(od -An -tx8 -w24 -j80 -N24 $kcore)
	bytes "$(le 2 $((headers + 1)))" | dd of=$kcore bs=1 seek=56 conv=notrunc status=none
	bytes "$(le 4 1 7)$(le 8 0 $((0x$address - 8192)) 0 $((0x$size)) $((0x$size)) 4096)" |
		dd of=$kcore bs=1 seek=$((64 + 56 * headers)) conv=notrunc status=none
	counts spanned __arm64_sys_getppid
	rm -r spanned.data
)

tap_like "kernel: a segment that spans it changes nothing" "$(spanned_kernel)" '^[1-9][0-9]*/25$'
tap_like "kernel: without --kcore, check says what to do" "$(cstrace check no-kcore)" \
	'missing image: \[kernel\]: record with --kcore'
tap_is "kernel: user space is exact all the same" "$(counts no-kcore syscalls)" 128/1

for name in own-snapshot mainline-snapshot; do
	tap_is "$name: the newest trace is there" "$(counts "$name" spin_b)" 233/1
	tap_is "$name: the only gap is what was overwritten" \
		"$(cstrace check "$name" | awk -F ': ' '/^gap/ { print $2 }' | sort -u)" overwritten
done
tap_like "overflow: check reports it" "$(cstrace check overflow)" 'gap cpu=3 [^:]*: overflow: '
tap_is "overflow: later trace is exact" "$(counts overflow spin)" 167/1

tap_is "long: trace that is cut for the cores is exact" "$(counts long outer middle leaf spin)" \
	'1600006/1 2000000/400000 1600000/800000 6000002/1'
for command in check profile branches; do
	tap_is "long: $command gives the same on one thread and on five" \
		"$(cstrace $command long -j 5 | cksum)" "$(cstrace $command long -j 1 | cksum)"
done
