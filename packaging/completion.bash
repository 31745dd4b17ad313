# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# bash completion for all four commands. The options and the kinds of their values are read from
# --help, which each command generates from its option table (tools/lib/base/option_table.h).

_ktracer_modules() {
	echo vmlinux
	sed 's/\.ko.*//; s,.*/,,' "/lib/modules/$(uname -r)/modules.dep" 2>/dev/null
	cut -d' ' -f1 /proc/modules 2>/dev/null
}

# _ktracer_functions PREFIX
_ktracer_functions() {
	awk -v start="$1" '$2 ~ /^[tT]$/ && $3 !~ /^__pfx_/ && substr($3, 1, length(start)) == start { print $3 }' /proc/kallsyms
}

# _ktracer_syntax COMMAND: prints a line such as "-o --output FILE" for each option.
_ktracer_syntax() {
	"$1" --help 2>/dev/null | sed -nE '/^(  |      )-/ { s/^ +//; s/  .*//; s/, / /; s/\[=.*//; p; }'
}

# _ktracer_placeholder COMMAND OPTION: prints the placeholder of the option's value, if it has one.
_ktracer_placeholder() {
	[[ $2 == -* ]] || return 0
	_ktracer_syntax "$1" | awk -v option="$2" '($1 == option || $2 == option) && $NF !~ /^-/ { print $NF }'
}

# _ktracer_words COMMAND WORD PREVIOUS
_ktracer_words() {
	local command=${1/#\~\//$HOME/} placeholder

	placeholder=$(_ktracer_placeholder "$command" "$3")
	case $placeholder in
	FUNC | '[FUNC]...') _ktracer_functions "$2" ;;
	MODULE) _ktracer_modules ;;
	PID) (cd /proc && echo [0-9]*) ;;
	*'|'*) echo "${placeholder//|/ }" ;;
	*)
		if [[ $2 == -* ]]; then
			_ktracer_syntax "$command" | grep -oE '(^| )--?[[:alpha:]][[:alnum:]-]*'
		elif [[ $command == *ktraceprof && $COMP_CWORD == 1 ]]; then
			"$command" --help | sed -nE 's/^(Usage:)? +ktraceprof ([a-z_|]+) \[.*/\2/p' | tr '|' ' '
		fi
		;;
	esac
}

_ktracer() {
	mapfile -t COMPREPLY < <(compgen -W "$(_ktracer_words "$@")" -- "$2" | sort -u)
}

complete -o default -F _ktracer ktracer ktracedump ktraceview ktraceprof
