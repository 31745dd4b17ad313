# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=dash
# What counts as a complaint of the kernel, for the host and the guests.

# complaints [GREP-OPTION]...: prints the complaints in the log on standard input. With STARVED
# set, the stack that the kernel prints for a failed allocation is expected, and does not count.
complaints() {
	local excuse='/: (vmalloc error|page allocation failure)/,/Call Trace:/s/Call Trace://'

	sed -E "${STARVED:+$excuse}" |
		grep -E "$@" -e 'WARNING:|BUG:|Oops|Call [Tt]race:|Kernel panic|general protection|UBSAN:' \
			-e 'Out of memory|invoked oom-killer|detected stall|blocked for more than' \
			-e 'NMI received for unknown reason|ftrace failed|unreferenced object'
}
