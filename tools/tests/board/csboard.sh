#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# csboard keeps its promises: options, streams, exit status and verdicts.
#
# test:
# shellcheck disable=SC2016 # scripts for the guest
set -u
cd "$(dirname "$0")/../../.." || exit
. tools/tests/selftests/tap.sh

tmp=$(mktemp -d)
trap 'rm -rf "$tmp"' EXIT
share="$tmp/a dir, shared"
mkdir "$share"

# Leaves the status and standard error in $result, and the output in $tmp/out.
csboard()
{
	tools/board/csboard "$@" >"$tmp/out" 2>"$tmp/err"
	result="$?: $(<"$tmp/err")"
}

# refused PATTERN ARGUMENT...
refused()
{
	csboard "${@:2}"
	tap_like "refuses '${*:2}'" "$result" "^2: .*$1"
}

# The log that the last run named. Nobody else needs it, so it goes.
kept_log()
{
	local log=${result##*log is }

	[[ $log == */build/runs/*/console.log ]] && cat "$log" && rm -r "${log%/*}"
}

refused "unknown command 'walk'" walk
refused "needs a command" run --board duo
refused "goes after '--'" run true
refused "takes no command" shell -- true
refused "unknown option '--bored'" run --bored duo -- true
refused "--board needs a value" run --board -- true
refused "--kernel: 'old' is not one of: lts latest debug" run --kernel=old -- true
refused "--perf: 'debug' is not one of" run --perf debug -- true
refused "--drivers: 'all' is not one of" run --drivers all -- true
refused "--timeout: '-1' is not" run --timeout -1 -- true
refused "--memory: .* at least" run --memory 1 -- true
refused "--online: '1,' is not" run --online 1, -- true
refused "--online: duo has no CPU 4" run --online 4 -- true
refused "--share: '/absent' is not a directory" run --share /absent -- true
refused "--stats: cannot write '/absent/stats'" run --stats /absent/stats -- true
refused "trio" run --board trio -- true
refused "absent.dtb" run --board absent.dtb -- true
refused "gremlin" run --fault gremlin:etm0 -- true

head -c 300000 /dev/urandom >"$share/bytes"
cat >"$share/script" <<-'EOF'
	#!/bin/bash
	printf '<%s>' "$@" >arguments
	{
		id -u; pwd; uname -r; perf version; perf-lts version
		cat /sys/devices/system/cpu/online
		grep -o csboard.probe=1 /proc/cmdline
		grep -c coresight /proc/modules
	} >facts
	sleep 1000 &
	cat bytes
	printf 'first ' >&2
	printf last >/dev/stderr
	exit 42
EOF
chmod +x "$share/script"
csboard run --share "$share" --stats "$tmp/stats" --online 2 --kernel latest --perf latest --board clusters:3x1 \
	--drivers none --append csboard.probe=1 --timeout 600 -- \
	./script 'a  b' '' "it's" '"$HOME" `x` \ *' $'two\nlines' --help
tap_like "the status and standard error are the command's" "$result" $'^42: (.*\n)?first last$'
tap_check "standard output is the command's, byte for byte" cmp "$tmp/out" "$share/bytes"
tap_is "arguments arrive unchanged" "$(<"$share/arguments")" \
	"<a  b><><it's><\"\$HOME\" \`x\` \\ *><two"$'\n'"lines><--help>"
tap_like "the guest is as the options ask" "$(xargs <"$share/facts")" \
	'^0 /share [7-9]\.[^ ]* perf version [7-9]\.[^ ]* perf version 6\.12[^ ]* 0,2 csboard.probe=1 0$'
tap_is "--stats has the public counters" "$(grep -cE \
	'^(register_(reads|writes)|etm_enables|traced_instructions|trace_bytes) [0-9]+$' "$tmp/stats")" 5

plain=(--board plain --drivers none --timeout 600)

csboard run "${plain[@]}" --timeout 1 -- sleep 1000
tap_like "a time-out gives 124" "$result" "^124: .*timed out after 1 s.*log is "
kept_log >/dev/null

csboard run "${plain[@]}" -- sh -c 'echo "<4>WARNING: CPU: 0 planted" >/dev/kmsg'
tap_like "a warning gives 125 though the command succeeds" "$result" "^125: .*WARNING: CPU: 0 planted"
tap_like "the log is kept" "$(kept_log)" planted

for report in 'BUG: KASAN: use-after-free' '[ BUG: Invalid wait context ]' \
	'INFO: trying to register non-static key.'; do
	tap_is "'$report' is taken for a bug" \
		"$(. tools/board/lib/common.sh && kernel_bug - <<<"[    1.000000] $report")" \
		"[    1.000000] $report"
done

# A stock kernel has no lockdep, so replace /proc. BusyBox finds its commands there.
csboard run "${plain[@]}" -- sh -ec 'busybox=$(readlink /proc/1/exe)
	mount -t tmpfs none /proc
	mkdir /proc/self
	ln -s "$busybox" /proc/self/exe
	echo " debug_locks:  0" >/proc/lockdep_stats'
tap_like "a lockdep that is off gives 125" "$result" "^125: .*lockdep turned itself off"
kept_log >/dev/null

csboard run "${plain[@]}" -- sh -c 'echo c >/proc/sysrq-trigger'
tap_like "a panic gives 125" "$result" "^125: .*Kernel panic.*sysrq"
kept_log >/dev/null

# Type only at the prompt: the serial port drops what comes before it is open.
type_at_prompt()
{
	until grep -qs 'csboard:.*#' "$tmp/out" || [[ -e $tmp/ended ]]; do
		sleep 0.2
	done
	echo 'echo $((6 * 7))=; exit 5'
}

rm "$tmp/out"
type_at_prompt | {
	csboard shell "${plain[@]}"
	echo "$result" >"$tmp/ended"
}
tap_like "the shell takes commands and gives its status" "$(cat "$tmp/ended" "$tmp/out")" '^5: .*42='
tap_done
