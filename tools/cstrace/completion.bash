# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# bash completion for cstrace, which takes its words from the help.

_cstrace()
{
	local word=${COMP_WORDS[COMP_CWORD]} previous=${COMP_WORDS[COMP_CWORD - 1]}
	local help listed value

	help=$("${COMP_WORDS[0]}" "${COMP_WORDS[@]:1:COMP_CWORD > 1}" --help 2>/dev/null)
	# The commands, or a command's formats.
	listed=$(sed -n 's/^  \([a-z][a-z-]*\) .*/\1/p' <<<"$help")
	[[ $previous != -* ]] ||
		value=$(grep -e "^ .*${previous}[, ]" <<<"$help" |
			sed -n 's/^ *\(-., \)\?--[a-z-]* \([A-Z][A-Z,]*\) .*/\2/p')

	if ((COMP_CWORD == 1)); then
		set -- -W "$listed --help --version"
	elif [[ $previous == --format ]]; then
		set -- -W "$listed"
	elif [[ $previous == --by ]]; then
		set -- -W 'instructions time cycles'
	elif [[ ${value-} == DIR ]]; then
		set -- -d
	elif [[ ${value-} && $value != FILE && $value != OUT ]]; then
		set -- -W ''
	elif [[ $word == -* ]]; then
		set -- -W "$(sed -n 's/^ *\(-., \)\?\(--[a-z-]*\) .*/\2/p' <<<"$help")"
	else
		set -- -f
	fi
	mapfile -t COMPREPLY < <(compgen "$@" -- "$word")
}

complete -o filenames -F _cstrace cstrace
