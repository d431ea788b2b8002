# SPDX-License-Identifier: GPL-2.0-only
# Turn protoc's text of a Perfetto trace into "TID PHASE NANOSECONDS NAME" lines.

function quoted()
{
	return substr($0, index($0, "\"") + 1, length($0) - index($0, "\"") - 1)
}

$1 ~ /^[0-9]/ { print "unknown field", $0 }
$1 == "delta:" { delta = $2 }
$1 == "sequence:" { sequence = $2 }
$1 == "tid:" { tid[sequence] = $2 }
$1 == "phase:" { phase = $2 }
$1 == "name_number:" { wanted = $2 }
$1 == "name:" { name = quoted() }
$1 == "number:" { number = $2 }
$1 == "text:" { names[sequence, number] = quoted() }

$0 == "}" {
	time[sequence] += delta
	if (phase == "B")
		name = stack[sequence, ++depth[sequence]] = names[sequence, wanted]
	else if (phase == "E")
		name = stack[sequence, depth[sequence]--]
	if (phase)
		printf "%s %s %d %s\n", tid[sequence], phase, time[sequence], name
	delta = phase = ""
}
