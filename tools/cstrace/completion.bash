# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# bash completion for cstrace

_cstrace()
{
	local word=${COMP_WORDS[COMP_CWORD]} previous=${COMP_WORDS[COMP_CWORD - 1]}
	local reading='--symfs --buildid-dir --jobs' options

	case ${COMP_WORDS[1]} in
	check | branches | timeline) options=$reading ;;
	profile) options="$reading --csv" ;;
	topology) options='--root --dot' ;;
	*) options=--root ;;
	esac

	if ((COMP_CWORD == 1)); then
		set -- -W 'check profile branches timeline topology doctor --help'
	elif [[ $previous =~ ^--(symfs|buildid-dir|root)$ ]]; then
		set -- -d
	elif [[ $previous == -j || $previous == --jobs ]]; then
		set -- -W ''
	elif [[ $word == -* ]]; then
		set -- -W "$options --output --help"
	else
		set -- -f
	fi
	mapfile -t COMPREPLY < <(compgen "$@" -- "$word")
}

complete -o filenames -F _cstrace cstrace
