# SPDX-License-Identifier: GPL-2.0-only
# Compare two lists of "TID CPU FROM TO": cstrace's first, then perf's.
#
# perf adds a branch to address 0 wherever trace stops, from the last
# instruction that ran. If that was a taken branch, perf has lost its target.
# With any_order, each branch need only come as often in both. Its value is how many
# may be lost, as perf never reports the last branch that a CPU has in a buffer.

{
	key = $1 " " $2 (any_order ? " " $3 : "")
}

NR == FNR {
	from[key, ++ours[key]] = $3 ""
	to[key, ours[key]] = $4 ""
	unmatched[key, $4]++
	total++
	next
}

any_order && $3 "" != "0" {
	if ($4 "" != "0" && unmatched[key, $4]-- <= 0) {
		problem = "perf has " $0 " more often than cstrace"
		exit
	}
	agreed += matched[key]++ < ours[key]
	next
}

$3 "" != "0" {
	n = matched[key] + 1
	if (from[key, n] == $3 "" && (to[key, n] == $4 "" || $4 "" == "0")) {
		matched[key]++
		agreed++
	} else if ($4 "" != "0") {
		problem = "perf has " $0 " where cstrace has " from[key, n] " " to[key, n]
		exit
	}
}

END {
	if (!problem && (agreed < total - any_order || total < 1000))
		problem = "perf has " agreed + 0 " of cstrace's " total + 0 " branches"
	print problem ? problem : "same"
}
