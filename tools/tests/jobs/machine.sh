# shellcheck shell=bash
# doctor and topology, on whichever kind of board the jobs ran.

tap_like "doctor asks for no driver that the board does not need" "$(<doctor.out)" \
	$'^ok: the modules are loaded\n.*this machine can trace$'
tap_is "topology leads each CPU to its default sink" "$(awk '
	/^CPU/ { sink[$3] = $6 }
	$2 == "->" { sub(/:.*/, ",", $1); sub(/:.*/, ",", $3); feeds[$1] = $3 }
	END {
		for (at in sink) {
			for (goal = sink[at] ","; at != goal && at in feeds;)
				at = feeds[at]
			print at == goal
		}
	}' topology.out | uniq)" 1
tap_is "doctor names the sinks' modules that are missing, and no other" \
	"$(sed -n 's/^  remedy: modprobe csperf_//p' doctor-no-sinks.out | sort | xargs)" \
	"$(grep -oE '^(catu|tmc|trbe)' topology.out | sort -u | xargs)"
