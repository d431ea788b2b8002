#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# Print the source of a device tree whose ACPI tables have one sound path, from
# CPU 0, and every mistake that tools/tests/selftests/stress/tables.sh looks for.
set -euo pipefail

# shellcheck source=tools/tests/lib/dts.sh
. "$(dirname "$0")/dts.sh"

# named NAME [ASL]: the ASL takes the place of the device's _CCA and _DSD.
named()
{
	local asl=${2-}

	echo "csmodel,acpi-name = \"$1\";"
	(($# == 1)) || echo "csmodel,asl = \"${asl//\"/\\\"}\";"
}

# graph REVISION LINK...
graph()
{
	local links

	links=$(printf ', Package () { %s }' "${@:2}")
	echo 'Name (_DSD, Package () { ToUUID ("ab02a46b-74c7-45a2-bd68-f7d344ef2153"),' \
		"Package () { $1, 1, Package () {" \
		"1, ToUUID (\"3ecbc8b6-1d0e-4fb3-8107-e627f805c6cd\"), $(($# - 1))$links } } })"
}

links=(
	'0, 0, ^K000.C000.ETM0, 0'
	'0, 0, ETR0, 1'
	'1, 0'
	'"one", 0, ETR0, 0'
	'1, 0, ETR0, 2'
	'1, 0, 7, 0'
	'1, 0, GONE, 0'
	'0x100000000, 0, ETR0, 0'
	'2, 1, ETR0, 0'
	'0, 0, ETR0, 1'
	'8, 0, ^K000.C001.ETM1, 0'
)

begin_tree 6
device tracer-0 etm4x '' 0:t0:f0 "cpu = <&cpu0>; $(named ETM0)"
device tracer-1 etm4x '' 0:t1:f8 "cpu = <&cpu1>; $(named ETM1)"
device funnel dynamic-funnel '0:f0:t0 8:f8:t1' 0:f:r0 \
	"$(named FUN0 "External (^GONE, DeviceObj) $(graph 0 "${links[@]}")")"
device sound-etr tmc 0:r0:f '' "$(named ETR0)"

device tracer-2 etm4x '' 0:t2:r2 'cpu = <&cpu2>;'
device vague-etr tmc 0:r2:t2 '' "$(named NCCA '')"

device tracer-3 etm4x '' 0:t3:a0 'cpu = <&cpu3>;'
device cycle-a static-funnel '0:a0:t3 1:a1:b1' 0:a:b "$(named CYCA)"
device cycle-b static-replicator 0:b:a '0:b0:r3 1:b1:a1' "$(named CYCB)"
device cycle-etr tmc 0:r3:b0 ''

# The funnel's table is wrong about its input, and the ETF's about the replicator's.
device tracer-4 etm4x '' 0:t4:w2 "cpu = <&cpu4>; $(named ETM4)"
device slip-funnel dynamic-funnel 2:w2:t4 0:w:e4 \
	"$(named FUN4 "$(graph 0 '5, 0, ^K000.C004.ETM4, 0' '0, 0, ETF4, 1')")"
device slip-etf tmc 0:e4:w 0:e4out:p4 "$(named ETF4 "$(graph 0 '0, 0, FUN4, 0' '0, 1, REP4, 1')")"
device slip-replicator dynamic-replicator 0:p4:e4out 1:p4out:r4 "$(named REP4)"
device slip-etr tmc 0:r4:p4out ''

device tracer-5 etm4x '' 0:t5:e5 'cpu = <&cpu5>;'
device open-etf tmc 0:e5:t5 0:e5out:r5
device secure-etr tmc 0:r5:e5out '' "$(named SECR)"

device orphan etm4x '' '' "$(named ORPH)"
device bare dynamic-funnel '' '' "$(named BARE)"
device later dynamic-funnel '' '' "$(named LATE "$(graph 1 '0, 0, ETR0, 1')")"
echo "frameless { compatible = \"arm,coresight-dynamic-funnel\"; $(named NCRS) };"
echo '};'
