#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# What a user is told about a kernel that the modules do not suit.
#
# test:
cd "$(dirname "$0")/../../.." || exit
# shellcheck source=tools/tests/selftests/tap.sh
. tools/tests/selftests/tap.sh

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
files=(include/config/auto.conf include/generated/uapi/linux/version.h)
lts=$(tools/board/toolchain path kdir-lts) || exit
latest=$(tools/board/toolchain path kdir-latest) || exit

# verdict KDIR: the status, then the message.
verdict()
{
	local message

	message=$(tools/package/check-kernel "$1" 2>&1)
	echo "$? $message"
}

# changed NAME SED_SCRIPT REGEX: the verdict on Debian's kernel, once edited.
changed()
{
	(cd "$lts" && cp --parents -t "$work" "${files[@]}")
	sed -i "$2" "${files[@]/#/$work/}"
	tap_like "$1" "$(verdict "$work")" "$3"
}

version()
{
	echo "s/LINUX_VERSION_CODE.*/LINUX_VERSION_CODE $(($1 << 16 | $2 << 8 | $3))/"
}

tap_is "lts suits" "$(verdict "$lts")" "0 "
tap_is "latest suits" "$(verdict "$latest")" "0 "
tap_like "no headers" "$(verdict "$work")" "^1 .*no configured kernel: install the kernel's headers"

changed "6.12.0 suits" "$(version 6 12 0)" '^0 $'
changed "6.11 is too old" "$(version 6 11 255)" '^1 .*too old \(6\.11\): install Linux 6\.12'
changed "5.15 is too old" "$(version 5 15 0)" '^1 .*too old \(5\.15\)'
changed "another architecture" '/CONFIG_ARM64=/d' "^1 .*not for arm64: .*make demo"
changed "no CoreSight suits" '/CONFIG_CORESIGHT/d' '^0 $'
changed "no context IDs is only a note" '/PID_IN_CONTEXTIDR/d' '^0 .*CONFIG_PID_IN_CONTEXTIDR=y'
for option in MODULES PERF_EVENTS SYSFS OF ARM_AMBA; do
	changed "no $option" "/CONFIG_$option=/d" "^1 .*rebuild the kernel with CONFIG_$option=y$"
done
changed "every fault is named at once" '/CONFIG_OF=/d; /CONFIG_SYSFS=/d' 'SYSFS=y.*OF=y'
changed "CoreSight built in" 's/CONFIG_CORESIGHT=m/CONFIG_CORESIGHT=y/' \
	'^1 .*CoreSight built in.*CONFIG_CORESIGHT=m or n'

message=$(make -s KDIR="$work" 2>&1)
tap_like "make stops with that message" "$? $message" '^2 .*CoreSight built in'
tap_done
