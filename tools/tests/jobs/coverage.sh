# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash disable=SC2154 # lib.sh sets the variables
# Coverage, against gcov's of the same program.

# Both print "FILE:LINE ran" or "FILE:LINE never", sorted.
our_lines()
{
	awk -F '[:,]' '$1 == "SF" { file = $2 } $1 == "DA" { print file ":" $2, $3 ? "ran" : "never" }' \
		coverage/covered.info | sort
}

gcov_lines()
{
	aarch64-linux-gnu-gcov -t coverage/*.gcda 2>/dev/null | awk -F: '
		$3 == "Source" { file = $4 }
		NF > 2 && $1 !~ /-$/ { count[file ":" $2 + 0] += $1 }
		END { for (line in count) print line, count[line] ? "ran" : "never" }' | sort
}

# info FILE KIND: the records of a kind for one source file.
info()
{
	sed -n "/^SF:.*\\/$1\$/,/^end_of_record/s/^$2://p" "${3:-coverage/covered.info}" | xargs
}

tap_like "coverage: the recipe runs" "$(<coverage/coverage-record.out)" $'30 26\n.*status 0$'
tap_check "coverage: genhtml takes the file" recipe coverage coverage-show
tap_is "coverage: the lines that ran, and those that never did, are gcov's" "$(our_lines)" "$(gcov_lines)"
tap_is "coverage: there are both kinds" \
	"$(our_lines | cut -d ' ' -f 2 | sort | uniq -c | xargs)" '18 never 43 ran'
tap_is "coverage: functions have their calls" "$(info covered-lib.c FNDA)" \
	'48,is_prime 2,weigh 1,clamp 0,never'
tap_is "coverage: a header's function is the sum of its copies" "$(info covered.h FNDA)" 4,twice
# is_prime() tries 94 divisors, of which 33 fit, and finds 15 primes.
tap_like "coverage: both ways of each branch, and none for one that was not reached" \
	"$(info covered-lib.c BRDA)" '^6,0,0,15 6,0,1,94 7,0,0,33 7,0,1,61 .* 43,0,0,- 43,0,1,-$'
reads export --format lcov coverage/perf.data coverage/perf.data -o twice.info
tap_is "coverage: needs no --object, and adds up recordings" "$(info covered-lib.c FNDA twice.info)" \
	'96,is_prime 4,weigh 2,clamp 0,never'
reads export --format lcov --force --object crash/crash crash/perf.data -o crash.info
tap_check "coverage: genhtml takes an optimised, stripped program that crashed" \
	genhtml -q --branch-coverage -o crash.html crash.info
reads export --format lcov --object names names.data -o names.info
tap_check "coverage: and one in C++" genhtml -q --branch-coverage -o names.html names.info

# lcov_refuses NAME REGEX ARGUMENT...: and writes nothing.
lcov_refuses()
{
	tap_like "coverage: refuses $1" \
		"$("$program" export --format lcov --symfs symfs -o refused.info "${@:3}" 2>&1
			echo "$?$(compgen -G refused.info)")" "$2.*"$'\n2$'
}

lcov_refuses "a strobed recording" 'is sampled \(strobed\).*--force' strobed.data
lcov_refuses "one that lacks threads" '2 untraced threads' forks.data
lcov_refuses "one whose start was overwritten" 'a snapshot, [0-9]+ gap' crash/perf.data
lcov_refuses "one such among whole ones" 'forks.data: the trace' coverage/perf.data forks.data
lcov_refuses "to write an empty file" 'nothing to write' --symbol printf coverage/perf.data
lcov_refuses "a name that is wrong" $'is called is_prim; did you mean[^\n]*\n  is_prime' \
	--symbol is_prim coverage/perf.data
reads export --format lcov --force forks.data -o forced.info
tap_is "coverage: unless the user insists" "$(info covered-lib.c FNDA forced.info)" \
	'0,is_prime 0,weigh 1,clamp 0,never'
tap_is "coverage: a function that is not selected is not listed as never run" \
	"$(reads export --format lcov --symbol weigh coverage/perf.data | grep ^FNDA)" FNDA:2,weigh
mkdir alone
(cd symfs && cp --parents share/coverage/covered usr/lib/*/ld-linux-aarch64.so.1 '[vdso]' ../alone)
tap_is "coverage: a library need not be at hand" \
	"$(reads export --format lcov --symfs alone coverage/perf.data | grep -E '^(SF|DA)')" \
	"$(grep -E '^(SF|DA)' coverage/covered.info)"
