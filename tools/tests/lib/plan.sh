# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# Turn what the test files declare into suites. Documentation/testing.rst gives
# the form of a declaration.
# shellcheck disable=SC2154 # run sets top and tier

tree=$top/tools/tests

# The plan: the suites' names in order, and the command of each.
suites=()
declare -A commands=()
# The name of the boot that each set of csboard's options gets.
declare -A boots=()

# declarations FILE TIER_REGEX: one on a line, with {a,b} multiplied out.
declarations()
{
	local line

	sed -nE "/^[^#]/q; s/^# ($2):( +|\$)/ /p" "$1" | while IFS= read -r line; do
		eval "printf '%s\n' ${line// /\\ }"
	done
}

# expand WORD...: with each @NAME replaced by that machine's words.
expand()
{
	local word definition

	for word; do
		if [[ $word != @* ]]; then
			echo "$word"
			continue
		fi
		read -ra definition < <(awk -v name="$word" '/^[^\t]/ { mine = $1 == name; $1 = "" }
			mine { printf "%s ", $0 } END { print "" }' "$tree/machines")
		((${#definition[@]})) || die "tools/tests/machines has no $word"
		expand "${definition[@]}"
	done
}

# add_suite NAME WORD...: sets name, which is NAME unless that is taken.
add_suite()
{
	local n=1

	name=$1
	while [[ -v commands[$name] ]]; do
		name="$1 ($((++n)))"
	done
	suites+=("$name")
	commands[$name]=${*:2}
}

# A file that runs on the host is a suite by itself.
plan_host()
{
	local file=$1 name=${1#"$tree"/} settings=() arguments=() word

	for word in "${@:2}"; do
		if [[ $word =~ ^[A-Z_]+= ]]; then
			settings+=("$word")
		else
			arguments+=("$word")
		fi
	done
	add_suite "${name%.sh}${2:+ ${*:2}}" \
		env "${settings[@]}" "${file/#"$top"/.}" "${arguments[@]}"
}

# A selftest joins the boot that has its options.
plan_guest()
{
	local test=${1#"$tree"/selftests/} words options=() settings=() perf=lts cases='' key name

	name=$(tr ' ' '\n' <<<"${*:2}" | sed -nE '/^@/p; /^--(board|kernel|drivers)$/ { n; p }' | xargs)
	words=$(expand "${@:2}")
	# shellcheck disable=SC2086 # a list
	set -- $words
	while (($#)); do
		case "$1 ${2-}" in
		'--board duo' | '--kernel lts' | '--drivers own') shift ;;
		'--perf '*) perf=$2 && shift ;;
		--*) options+=("$1 ${2-}") && shift ;;
		*=*' '*) settings+=("$1") ;;
		*) cases=:$1 ;;
		esac
		shift || die "$test: the option ${options[-1]}lacks its value"
	done
	key=$(printf '%s\n' "${options[@]}" | sort | xargs echo boot)
	if [[ ! -v boots[$key] ]]; then
		add_suite "selftests ${name:-duo}" tools/tests/lib/boot "${options[@]}" --
		boots[$key]=$name
	fi
	commands[${boots[$key]}]+=" PERF=perf-$perf ${settings[*]} ${test%.sh}$cases ${settings[*]/=*/=}"
}

# plan_line FILE 'WORD...'
plan_line()
{
	local words

	read -ra words <<<"$2"
	if [[ $1 == "$tree"/selftests/* ]]; then
		plan_guest "$1" "${words[@]}"
	else
		plan_host "$1" "${words[@]}"
	fi
}

plan_directory()
{
	local file line

	while read -r file; do
		while read -r line; do
			plan_line "$file" "$line"
		done < <(declarations "$file" "$tier")
	done < <(grep -rlE "^# $tier:( |\$)" "$1" | LC_ALL=C sort)
}

# narrowed CASE: those of the declarations on standard input that name CASE, with
# that case alone.
narrowed()
{
	sed -nE "s/^ ([a-z0-9_]+,)*$1(,[a-z0-9_]+)*( |\$)/$1 /p"
}

# plan_file FILE [CASE]: as this tier declares it, or else another, or else plainly.
plan_file()
{
	local each line lines

	for each in "$tier" test soak bench; do
		mapfile -t lines < <(declarations "$1" "$each" | if (($# > 1)); then narrowed "$2"; else cat; fi)
		((${#lines[@]} == 0)) || break
	done
	for line in "${lines[@]:-${2-}}"; do
		plan_line "$1" "$line"
	done
}

# plan PATH[:CASE,...] ['WORD...']: WORDs stand in for a file's declarations.
plan()
{
	local path=${1%%:*} cases=() each

	[[ $1 != *:* ]] || IFS=, read -ra cases <<<"${1#*:}"
	[[ -e $path ]] || path=$tree/$path
	[[ -e $path ]] || path+=.sh
	[[ -e $path ]] || die "${1%%:*}: no such test"
	path=$(realpath "$path")
	if [[ -d $path ]]; then
		(($# + ${#cases[@]} == 1)) || die "$1: cases and options go with a file, not a directory"
		plan_directory "$path"
	elif (($# > 1)); then
		plan_line "$path" "${cases:+${1#*:}} $2"
	elif ((${#cases[@]})); then
		for each in "${cases[@]}"; do
			plan_file "$path" "$each"
		done
	else
		plan_file "$path"
	fi
}
