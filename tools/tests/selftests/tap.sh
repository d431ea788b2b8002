# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
#
# TAP output for bash scripts. Source this file, make checks, and end with
# tap_done. The plan comes last, so a script that dies early has none.

tap_count=0
tap_failures=0

# tap_diag TEXT...: print a comment, which may have several lines.
tap_diag()
{
	printf '%s\n' "$*" | sed 's/^/# /'
}

# tap_pass NAME
tap_pass()
{
	echo "ok $((++tap_count)) - $1"
}

# tap_fail NAME [DETAIL...]
tap_fail()
{
	echo "not ok $((++tap_count)) - $1"
	tap_failures=$((tap_failures + 1))
	shift
	[ $# -eq 0 ] || tap_diag "$@"
}

# tap_skip NAME REASON
tap_skip()
{
	echo "ok $((++tap_count)) - $1 # SKIP $2"
}

# tap_check NAME COMMAND...: COMMAND, run in a subshell, succeeds.
tap_check()
{
	local tap_name=$1 tap_output

	shift
	if tap_output=$("$@" 2>&1); then
		tap_pass "$tap_name"
	else
		tap_fail "$tap_name" "status $? from: $*"$'\n'"$tap_output"
	fi
}

# tap_is NAME GOT EXPECTED
tap_is()
{
	if [ "$2" = "$3" ]; then
		tap_pass "$1"
	else
		tap_fail "$1" "     got: $2"$'\n'"expected: $3"
	fi
}

# tap_like NAME TEXT REGEX: TEXT holds a match of the extended REGEX.
tap_like()
{
	if [[ $2 =~ $3 ]]; then
		tap_pass "$1"
	else
		tap_fail "$1" "     got: $2"$'\n'"expected: /$3/"
	fi
}

# tap_cmp NAME NUMBER OPERATOR NUMBER: OPERATOR is one of test's, such as -ge.
tap_cmp()
{
	if test "$2" "$3" "$4" 2>/dev/null; then
		tap_pass "$1"
	else
		tap_fail "$1" "false: '$2' $3 '$4'"
	fi
}

# tap_relay PREFIX COMMAND...: run a command that prints TAP, such as a guest,
# and take over its results. A bad status or a wrong plan is a failure too.
tap_relay()
{
	local prefix=$1 before=$tap_failures line plan=none seen=0 status=unknown
	local result='^(not )?ok( [0-9]+)?( -)? (.*)$'

	shift
	while IFS= read -r line; do
		if [[ $line =~ $result ]]; then
			seen=$((seen + 1))
			if [ -n "${BASH_REMATCH[1]}" ]; then
				tap_fail "$prefix: ${BASH_REMATCH[4]}"
			else
				tap_pass "$prefix: ${BASH_REMATCH[4]}"
			fi
		elif [[ $line =~ ^1\.\.([0-9]+) ]]; then
			plan=${BASH_REMATCH[1]}
		elif [[ $line =~ ^tap_relay_status=(.*) ]]; then
			status=${BASH_REMATCH[1]}
		elif [ -n "$line" ]; then
			echo "# ${line#\# }"
		fi
	done < <("$@" </dev/null && printf '\ntap_relay_status=0\n' ||
		 printf '\ntap_relay_status=%d\n' $?)

	# Status 1 says no more than the failures that were just relayed.
	[ "$status" = 1 ] && [ "$tap_failures" -gt "$before" ] && status=0
	[ "$status" = 0 ] && [ "$plan" = "$seen" ] && return
	tap_fail "$prefix: runs to its end" "status $status, plan $plan, $seen results"
}

# tap_done: print the plan and exit, with 1 if a check failed.
tap_done()
{
	echo "1..$tap_count"
	exit $((tap_failures > 0))
}
