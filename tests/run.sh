#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# run.sh: every test. KERNELS and SUITES narrow the guests' part.

. "$(dirname "$0")/../scripts/lib.sh"

results=$BUILD/test-results
# As lint builds the modules, which then need no second build.
export KBUILD_EXTRA_WARN=1 KCFLAGS=-Werror
all_suites="records rings witness names modules processes commands errors lockdown"
# These depend on preemption, and on the clock that a stable TSC allows.
hard_suites="$(echo records:{contexts_by_{ftrace,kprobe},contexts_beside_another_tracer} \
	records:times_agree_with_the_kernels witness:same_calls_as_the_function_tracer) rings"

# check NAME COMMAND...: a program that prints result lines. It must end well too.
check() {
	local name=$1
	shift

	"$@" 2>&1 | sed -uE "s,^(ok|FAIL|skip) ,\1 $name/," | tee -a "$results" ||
		echo "FAIL $name (it ended badly)" | tee -a "$results"
}

run_unit() {
	CMOCKA_MESSAGE_OUTPUT=TAP "$1" 2>&1 |
		sed -E '/^(1\.\.|# (not )?ok|test_[a-z]*: (warning|INFO))/d; s/^ok [0-9]+ - /ok /; s/^not ok [0-9]+ - /FAIL /'
}

# boot NAME KERNEL KERNEL-ARGUMENTS SUITES
boot() {
	local out=$BUILD/guest/$1

	rm -f "$out"/travelled.*
	check "$1" "$TOP/scripts/guest.sh" -k "$2" -a "$3" -o "$out" sh /project/tests/guest/run.sh "$4"
	[[ $4 != "$all_suites" ]] || check "$1" compare_travelled "$out/travelled"
}

compare_travelled() {
	"$BUILD/bin/ktracedump" -AF -i "$1.ktr" | cmp - "$1.txt" && echo "ok same_report_on_the_host"
}

# A guest keeps about one core busy.
in_parallel() {
	while (($(jobs -rp | wc -l) >= $(nproc))); do
		wait -n
	done
	"$@" &
}

make -s -C "$TOP" "-j$(nproc)" test-programs
make -s -C "$TOP" "-j$(nproc)" test-programs OUT=build/sanitized \
	CFLAGS="-O1 -g -fsanitize=address,undefined -fno-sanitize-recover=all"
make -s -C "$TOP" arm64
: >"$results"

for source in "$TOP"/tests/unit/test_*.c; do
	name=$(basename "$source" .c)
	check "unit/${name#test_}" run_unit "$BUILD/sanitized/tests/$name"
done
check model "$TOP/tests/model/run.sh"
check host python3 "$TOP/tests/host/run.py" "$BUILD/sanitized/bin"

for kernel in ${KERNELS-$ALL_KERNELS}; do
	in_parallel boot "$kernel" "$kernel" tsc=reliable "${SUITES-$all_suites}"
done
for kernel in ${KERNELS-$ALL_KERNELS}; do
	[[ -v SUITES || $(arch_of "$kernel") == arm64 ]] ||
		in_parallel boot "$kernel-preempt" "$kernel" preempt=full "$hard_suites"
done
wait

count() {
	grep -c "^$1 " "$results" || true
}

echo
grep -E '^(FAIL|skip) ' "$results" || true
echo "$(count ok) passed, $(count FAIL) failed, $(count skip) skipped"
(($(count FAIL) == 0))
