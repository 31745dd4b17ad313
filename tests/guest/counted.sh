# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=dash
# For an arm64 guest with -icount, whose PMU counts instructions exactly, and with SVE.

test_known_sequence_gives_its_length() {
	ktraceprof pmu_trace -m instructions -s '' -o report -- kt_marks exact
	for statistic in minimum maximum; do
		has "^ +50 +$statistic +2001 TRG\(0x1\) -> TRG\(0x2\)$" report
		has "^ +50 +$statistic +0 TRG\(0x2\) -> TRG\(0x3\)$" report
	done
	ktraceprof pmu_trace -s 20000,0,instructions -o report -- kt_marks exact
	has 'IR: instructions, CC: cycles' report
	has ' PERIOD$' report
	has '^ +50 +median +2001 +[0-9]+ TRG\(0x1\) -> TRG\(0x2\)$' report
}

# A system call would clear the SVE registers that the compiler keeps across the mark.
test_a_mark_keeps_vector_registers() {
	has ' sve ' /proc/cpuinfo
	same "$(checked kt_marks vectors)" "$(checked ktraceprof pmu_trace -s '' -o report -- kt_marks vectors)"
	has '^Samples: 20$' report
}

# The emulated PMU has six counters for instructions, so eight profilers must multiplex them.
test_ticks_tell_of_a_shared_counter() {
	ktraceprof tprof -event instructions -c 100000 -o alone -- kt_marks busy
	lacks 'counter was free' alone
	set -- kt_marks busy
	for number in 1 2 3 4 5 6 7 8; do
		set -- ktraceprof tprof -event instructions -c 1000000 --save $number.ktr -o report$number -- "$@"
	done
	"$@"
	has "^Note: The processor's counter was free for only [0-9]+% of the time" report1
}
