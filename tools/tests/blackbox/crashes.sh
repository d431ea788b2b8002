#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# The black box over crashes and warm resets. CRASHES lists the ways to die, one for
# each boot; the arguments are csboard's.
#
# test: CRASHES=null --board duo
# test: CRASHES=recipe --board v9:4+acpi
# soak: CRASHES=recipe,init,hang,restart --board duo+blackbox+writeback+idle --kernel latest
# soak: CRASHES=null,hang,twice --board v9:4+acpi
# shellcheck disable=SC2317 # the checks are called by their names
set -uo pipefail

# shellcheck source=tools/tests/lib/on-board.sh
. "$(dirname "$0")/../lib/on-board.sh"

here=$top/tools/tests/blackbox
IFS=, read -ra crashes <<<"${CRASHES:-null}"
line=$'[^\n]*'
kernel=lts
[[ $* =~ --kernel\ ([a-z0-9]+) ]] && kernel=${BASH_REMATCH[1]}

# recipe NAME: the block of that name in the manual.
recipe()
{
	awk -v name="$1" '/^[^ ]/ { mine = 0 } mine { print } $1 == ":name:" { mine = $2 == name }' \
		"$top/Documentation/blackbox.rst"
}

last()
{
	cstrace last --debug-file "$build/modules/$kernel/csperf-crash.ko" "$1" 2>/dev/null
}

line_of()
{
	grep -n "the line of the $1" "$top/kunit/crash.c" | cut -d: -f1
}

# has_other_cpus NAME TEXT: guest.sh keeps CPU 1 busy in the kernel, and CPU 2 in user space.
has_other_cpus()
{
	tap_like "$1: CPU 1 has the steps of its job" "$2" \
		"CPU 1, thread [0-9]+ \\(dd\\)$line"$'\n'" call stack:.* last steps.*CPU 2,"
	tap_like "$1: CPU 2 was in user space" "$2" "CPU 2, thread [0-9]+ \\(bash\\)$line in user space"
	tap_like "$1: CPU 3 is there too" "$2" "CPU 3, $line"$'\n'" call stack:.* last steps"
	tap_is "$1: the freeze itself is not shown" "$(grep -c '\[csperf_[eb]' <<<"$2")" 0
}

# A ring is cut where it was overwritten, and where a Neoverse N2's TRBE has wrapped.
all_decodes()
{
	tap_is "$1: all decodes but the cut ends of the rings" "$(cstrace check "$1" 2>&1 |
		grep '^gap' | grep -Ev 'overwritten|device fault|ends inside a packet')" ''
}

check_null()
{
	local text

	text=$(last null)
	tap_like "null: the first line has the function, the line and the system call" "$text" \
		"^the kernel crashed on CPU 0 by a data fault in follow_null_pointer at ${line}crash.c:$(line_of fault), in the system call write of thread [0-9]+ \\(guest.sh\\)"
	tap_like "null: then the instruction, its stack and its steps" "$text" \
		'NULL pointer.*: ldr w0, \[x0\].*#0 .*follow_null_pointer.*crash_by.*vfs_write.*last steps'
	has_other_cpus null "$text"
	tap_like "null: without the module's file, its function is still named" \
		"$(cstrace last null 2>/dev/null)" "^${line}in follow_null_pointer \\[csperf_crash\\]"
	all_decodes null
	tap_like "null: the log has the oops" "$(<null/dmesg)" 'Internal error: Oops'
	tap_like "null: other reports read it" "$(cstrace profile null 2>/dev/null)" ksys_read
	tap_like "null: and so does perf" \
		"$(perf-lts script -i null --itrace=i1000i -F ip,sym 2>/dev/null | grep -m1 -o vfs_read)" \
		vfs_read
	tap_is "null: the folder is root's alone" "$(stat -c %a null)" 700
	check_damage
}

check_recipe()
{
	local text

	text=$(<recipe.out)
	tap_like "recipe: the panic and its system call are named" "$text" \
		'^the kernel crashed on CPU 0 by a panic in sysrq_handle_crash, in the system call write'
	has_other_cpus recipe "$text"
}

check_hang()
{
	tap_like "hang: the CPU is found where it spun" "$(last hang)" \
		"^the machine hung.*CPU 0, $line"$'\n'" call stack:"$'\n'"  #0 ${line}hang_and_reset.*CPU 1, "
	all_decodes hang
}

check_init()
{
	tap_like "init: a module's code for its start has names and lines too" "$(last init)" \
		"^the kernel crashed .* in crash_init at ${line}crash.c:$(line_of 'early fault'), in the system call f?init_module"
}

check_restart()
{
	tap_like "restart: SysRq's reset is told from a crash" "$(last restart)" \
		'^the kernel did not crash: CPU 0 froze the trace for an emergency restart'
}

check_twice()
{
	tap_like "twice: the trace outlasts a boot in which nobody saved it" "$(last twice)" \
		'^the kernel crashed .* follow_null_pointer'
}

# refuses NAME REGEX: the copy of the region in the file "damaged".
refuses()
{
	tap_like "$1" "$(cstrace blackbox save damaged -o refused 2>&1; echo "status $?")" "$2.*status 2"
	tap_check "and nothing is written" test ! -e refused
}

# spoil OFFSET
spoil()
{
	cp region damaged
	printf 'spoiled' | dd of=damaged bs=1 seek="$1" conv=notrunc status=none
}

check_damage()
{
	local size

	size=$(stat -c %s region)
	cstrace blackbox save region -o copy 2>/dev/null
	tap_check "a copy of the region gives the same recording" diff -r null copy
	spoil 0 && refuses "a spoiled start is refused" 'spoiled.*its start'
	spoil 200 && refuses "so is a header" 'spoiled.*header'
	spoil 1000000 && refuses "so is code" 'spoiled.*code'
	spoil $((size - 200000)) && refuses "so is trace" 'spoiled.*trace at'
	spoil $((size - 4096)) && refuses "so is an end" 'spoiled.*its end'
	{ tail -c +2097153 region && head -c 2M /dev/zero; } >damaged
	refuses "so is a region that has moved" 'has moved'
	head -c 1M region >damaged && refuses "and a copy that is cut short" 'but this has'
}

mkdir "$recordings"
cd "$recordings" || exit
for name in blackbox-{start,crash,save}; do
	recipe "$name" >"$name.sh"
done
cp "$here/guest.sh" .
boots=("${crashes[@]/twice/twice idle}")
read -ra boots <<<"${boots[*]}"
tap_relay guest "$top/tools/board/csboard" run --timeout 900 --share . --resets ${#boots[@]} \
	--append "$(recipe blackbox-reserve | xargs)" "$@" -- ./guest.sh "${boots[@]}"
for crash in "${crashes[@]}"; do
	"check_$crash"
done
((tap_failures == 0)) || keep_recordings
tap_done
