#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# The ring's model must hold, and must fail without any one of its safeguards.

. "$(dirname "$0")/../../scripts/lib.sh"

mkdir -p "$BUILD/model"
cd "$BUILD/model"

# verdict [SPIN-OPTION]: holds, fails, or unclear.
verdict() {
	# A stale verifier would give the verdict of the previous model.
	rm -f pan pan.c
	if ! { spin "$@" -a "$TOP/tests/model/ring.pml" && gcc -O1 -w -DSAFETY -o pan pan.c; } >log 2>&1; then
		echo unclear
		return
	fi
	./pan -n -w24 >log || true
	if grep -q 'assertion violated' log; then
		echo fails
	elif grep -q 'errors: 0' log && ! grep -qE 'too small|not completed' log; then
		echo holds
	else
		echo unclear
	fi
}

# expect VERDICT NAME [SPIN-OPTION]
expect() {
	if [[ $(verdict "${@:3}") == "$1" ]]; then
		echo "ok $2"
	else
		echo "FAIL $2"
		cat log
	fi
}

expect holds holds_under_weak_ordering
for safeguard in BARRIER_BEFORE_NUMBER BARRIER_AFTER_NUMBER BARRIER_AFTER_OPEN_STAMP STAMP_RELEASE \
	HEAD_RELEASE SECOND_STAMP LAP_CHECK STAMP_ACQUIRE READ_BARRIER; do
	expect fails "fails_without_${safeguard,,}" "-DNO_$safeguard"
done
