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

begin_tree 4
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

device orphan etm4x '' '' "$(named ORPH)"
device bare dynamic-funnel '' '' "$(named BARE)"
device later dynamic-funnel '' '' "$(named LATE "$(graph 1 '0, 0, ETR0, 1')")"
echo "frameless { compatible = \"arm,coresight-dynamic-funnel\"; $(named NCRS) };"
echo '};'
