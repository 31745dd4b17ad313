#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# run.sh: every test. KERNELS and SUITES narrow the guests' part.

. "$(dirname "$0")/../scripts/lib.sh"

results=$BUILD/test-results
all_suites="records rings witness names modules processes commands errors lockdown"
# These depend on preemption, and on the clock that a stable TSC allows.
hard_suites="records rings witness:same_calls_as_the_function_tracer"

# check NAME COMMAND...: a program that prints result lines. It must end well too.
check() {
	local name=$1
	shift

	"$@" 2>&1 | tr -d '\r' | sed -uE "s/^(ok|FAIL|skip) /\1 $name\//" | tee -a "$results" ||
		echo "FAIL $name (it ended badly)" | tee -a "$results"
}

run_unit() {
	CMOCKA_MESSAGE_OUTPUT=TAP "$1" |
		sed -E '/^(1\.\.|# (not )?ok)/d; s/^ok [0-9]+ - /ok /; s/^not ok [0-9]+ - /FAIL /'
}

run_guest() {
	"$TOP/scripts/guest.sh" -k "$1" -a "$2" -o "$BUILD/guest/$1" sh /project/tests/guest/run.sh "$3"
}

compare_travelled() {
	"$BUILD/bin/ktracedump" -AF -i "$1.ktr" | cmp - "$1.txt" && echo "ok same_report_on_the_host"
}

make -s -C "$TOP" "-j$(nproc)" test-programs
make -s -C "$TOP" "-j$(nproc)" test-programs OUT=build/sanitized \
	CFLAGS="-O1 -g -fsanitize=address,undefined -fno-sanitize-recover=all"
: >"$results"

for source in "$TOP"/tests/unit/test_*.c; do
	name=$(basename "$source" .c)
	check "unit/${name#test_}" run_unit "$BUILD/sanitized/tests/$name"
done
check host python3 "$TOP/tests/host/run.py" "$BUILD/sanitized/bin"

for kernel in ${KERNELS-$ALL_KERNELS}; do
	travelled=$BUILD/guest/$kernel/travelled
	rm -f "$travelled".*
	check "$kernel" run_guest "$kernel" tsc=reliable "${SUITES-$all_suites}"
	[[ ! -v SUITES ]] || continue
	check "$kernel" compare_travelled "$travelled"
	check "$kernel-preempt" run_guest "$kernel" preempt=full "$hard_suites"
done

count() {
	grep -c "^$1 " "$results" || true
}

echo
grep -E '^(FAIL|skip) ' "$results" || true
echo "$(count ok) passed, $(count FAIL) failed, $(count skip) skipped"
(($(count FAIL) == 0))
