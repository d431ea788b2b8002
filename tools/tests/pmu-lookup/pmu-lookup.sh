#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# pmu-lookup.sh LOOKUPS: test pmu-lookup, with that many racing lookups.
# Runs in a guest that has no CoreSight driver loaded.

# shellcheck source=tools/tests/selftests/tap.sh
. /usr/libexec/csperf/selftests/tap.sh

lookups=$1
pmus=/sys/bus/event_source/devices
harness=/sys/module/pmu_lookup_test/parameters
ENOENT=-2 EINVAL=-22 ENAMETOOLONG=-36 ESTALE=-116

# ask type|counter NAME
ask()
{
	# A write of no bytes would not arrive, so the empty name is a NUL.
	printf %b "${2:-\0}" >$harness/name
	echo "$(<"$harness/$1")"
}

# refused WHAT NAME ERROR
refused()
{
	tap_is "$1 is refused" "$(ask type "$2") $(ask counter "$2")" "$3 $3"
}

# field NAME: a number from the race's report.
field()
{
	[[ $report =~ $1=([0-9]+) ]] && echo "${BASH_REMATCH[1]}"
}

tap_check "the harness loads" modprobe pmu-lookup-test
tap_is "it needs no CoreSight module" "$(grep -cE '^(coresight|csperf)' /proc/modules)" 0
tap_is "NULL is refused" "$(<$harness/type)" $EINVAL

for pmu in "$pmus"/*; do
	tap_is "the type of ${pmu##*/} is as in sysfs" "$(ask type "${pmu##*/}")" "$(<"$pmu/type")"
done

printf -v longest '%0255d' 0
refused "an unknown name" no_such_pmu $ENOENT
refused "the start of a name" soft $ENOENT
refused "a name with a newline" $'software\n' $ENOENT
refused "'..'" .. $ENOENT
refused "an empty name" "" $EINVAL
refused "a name with a slash" ../devices/software $EINVAL
refused "an unknown name of 255 bytes" "$longest" $ENOENT
refused "a name of 256 bytes" "${longest}0" $ENAMETOOLONG

tap_is "a task that has no /sys gets the same answer" "$(
	printf lookup_test_own >$harness/name
	unshare -m bash -c "exec <$harness/type && mount -t tmpfs none /sys && cat"
)" "$(<$pmus/lookup_test_own/type)"

tap_is "a counter starts" "$(ask counter lookup_test_own)" on
tap_is "the software clock starts" "$(ask counter software)" on
tap_is "a counter that lands on another PMU is refused" "$(ask counter lookup_test_alien)" $ESTALE
echo 1 >$harness/disabled
tap_is "a disabled counter stays off" "$(ask counter lookup_test_own)" off
echo 0 >$harness/disabled

echo "$lookups" >$harness/race
report=$(dmesg | grep 'pmu_lookup_test: registrations')
tap_diag "$report"
tap_cmp "race: $lookups lookups were made" $(($(field found) + $(field missing))) -ge "$lookups"
for what in registrations found missing counters; do
	tap_cmp "race: '$what' is not zero" "$(field $what)" -gt 0
done
tap_is "race: no answer was wrong" "$(field wrong)" 0

cpu_pmu=$(basename "$pmus"/armv8*)
tap_check "the sample loads" modprobe pmu-lookup-sample "pmu=$cpu_pmu"
tap_like "it counts cycles on $cpu_pmu" "$(dmesg | grep pmu_lookup_sample)" \
	"$cpu_pmu counted [1-9][0-9]* of event 0x11 on CPU 0 in [1-9]"
rmmod pmu-lookup-sample
modprobe pmu-lookup-sample pmu=no_such_pmu 2>/dev/null
tap_like "it fails on an unknown PMU and names it" "$? $(dmesg | grep pmu_lookup_sample)" \
	'^1 .*PMU "no_such_pmu" on CPU 0: -(ENOENT|2)'

tap_check "the modules unload" rmmod pmu-lookup-test pmu-lookup
tap_done
