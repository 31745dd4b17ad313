# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=dash
# In a guest: the seconds that it takes to trace everything, and to stop.

set -e
tracefs=/sys/kernel/tracing
mount -t tracefs tracefs $tracefs

seconds() {
	time -f %e -o seconds sh -c "$1"
	cat seconds
}

row() {
	printf '  %-44s %8s %8s\n' "$@"
}

row "" on off
row "ktracer, first use after loading" "$(seconds 'ktracer -R')" "$(seconds 'ktracer -h')"
for _ in 1 2; do
	row "ftrace's function tracer" "$(seconds "echo function >$tracefs/current_tracer")" \
		"$(seconds "echo nop >$tracefs/current_tracer")"
	row "ktracer -R, -h" "$(seconds 'ktracer -R')" "$(seconds 'ktracer -h')"
done
