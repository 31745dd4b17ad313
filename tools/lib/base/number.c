// SPDX-License-Identifier: GPL-2.0-only
#include "base/number.h"

const u64 kt_powers_of_ten[20] = {
	1ULL,
	10ULL,
	100ULL,
	1000ULL,
	10000ULL,
	100000ULL,
	1000000ULL,
	10000000ULL,
	100000000ULL,
	1000000000ULL,
	10000000000ULL,
	100000000000ULL,
	1000000000000ULL,
	10000000000000ULL,
	100000000000000ULL,
	1000000000000000ULL,
	10000000000000000ULL,
	100000000000000000ULL,
	1000000000000000000ULL,
	10000000000000000000ULL,
};

/* clang-format off */
#define DECADE(d) d "0" d "1" d "2" d "3" d "4" d "5" d "6" d "7" d "8" d "9"
#define HEXADE(d) DECADE(d) d "a" d "b" d "c" d "d" d "e" d "f"

const char kt_digit_pairs[201] =
	DECADE("0") DECADE("1") DECADE("2") DECADE("3") DECADE("4")
	DECADE("5") DECADE("6") DECADE("7") DECADE("8") DECADE("9");

const char kt_hex_pairs[513] =
	HEXADE("0") HEXADE("1") HEXADE("2") HEXADE("3") HEXADE("4") HEXADE("5")
	HEXADE("6") HEXADE("7") HEXADE("8") HEXADE("9") HEXADE("a") HEXADE("b")
	HEXADE("c") HEXADE("d") HEXADE("e") HEXADE("f");
/* clang-format on */
