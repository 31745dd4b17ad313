// SPDX-License-Identifier: GPL-2.0-only
/* The module's test of a condition. The witness is arithmetic on 128 bits, which cannot overflow. */
#include "kmod/record/terms.h"
#include "sample.h"

static const u64 edges[] = {
	0,	 1,	 0x7f,	     0x80,	 0xff,	     0x100,   0x7fff,
	0x8000,	 0xffff, 0x7fffffff, 0x80000000, 0xffffffff, BIT(32), BIT(63) - 1,
	BIT(63), -4096,	 -4095,	     -129,	 -128,	     -2,      -1,
};

static __int128 value_of(u64 word, u8 size, bool is_signed)
{
	__int128 range = (__int128)1 << size * 8, value = word % range;

	return is_signed && value >= range / 2 ? value - range : value;
}

static void check_relations(u64 operand, u8 size, bool is_signed, __int128 value)
{
	__int128 actual = value_of(operand, size, is_signed);
	struct kt_term term = { .value = (u64)value, .size = size };

	if (is_signed)
		term.flags |= KT_TERM_SIGNED;
	if (value < 0)
		term.flags |= KT_TERM_NEGATIVE;
	term.op = KT_OP_BELOW;
	assert_int_equal(kt_term_holds(&term, operand), actual < value);
	term.op = KT_OP_EQUAL;
	assert_int_equal(kt_term_holds(&term, operand), actual == value);
	term.op = KT_OP_ABOVE;
	assert_int_equal(kt_term_holds(&term, operand), actual > value);
	term.op = KT_OP_BELOW | KT_OP_ABOVE;
	assert_int_equal(kt_term_holds(&term, operand), actual != value);
	term.op = KT_OP_SHARES_BITS;
	assert_int_equal(kt_term_holds(&term, operand), (u64)(actual & value) != 0);
}

static void numbers_compare_mathematically(void **state)
{
	for (size_t i = 0; i < ARRAY_SIZE(edges); i++) {
		for (size_t j = 0; j < ARRAY_SIZE(edges); j++) {
			for (u8 size = 1; size <= 8; size *= 2) {
				check_relations(edges[i], size, false, edges[j]);
				check_relations(edges[i], size, false, (s64)edges[j]);
				check_relations(edges[i], size, true, edges[j]);
				check_relations(edges[i], size, true, (s64)edges[j]);
			}
		}
	}
}

static void only_error_pointers_are_negative(void **state)
{
	const struct kt_term below_zero = { .size = 8,
					    .op = KT_OP_BELOW,
					    .flags = KT_TERM_POINTER };

	assert_true(kt_term_holds(&below_zero, -ENOENT));
	assert_true(kt_term_holds(&below_zero, -MAX_ERRNO));
	assert_false(kt_term_holds(&below_zero, -MAX_ERRNO - 1));
	assert_false(kt_term_holds(&below_zero, 0xffff888000000000));
	assert_false(kt_term_holds(&below_zero, 0));
}

static void untyped_errno_in_32_bits_is_negative(void **state)
{
	const struct kt_term below_zero = { .size = 8,
					    .op = KT_OP_BELOW,
					    .flags = KT_TERM_SIGNED | KT_TERM_INT_ERRNO };

	assert_true(kt_term_holds(&below_zero, (u32)-ENOENT));
	assert_true(kt_term_holds(&below_zero, -ENOENT));
	assert_false(kt_term_holds(&below_zero, (u32)-MAX_ERRNO - 1));
}

static void big_endian_operand_is_swapped(void **state)
{
	const struct kt_term port = {
		.value = 2049, .size = 2, .op = KT_OP_EQUAL, .flags = KT_TERM_BIG_ENDIAN
	};

	assert_true(kt_term_holds(&port, 0xdead0108));
	assert_false(kt_term_holds(&port, 2049));
}

/* Condition 0 is "arg0 == 5 and ret == 0", and condition 3 is "arg1 > 9". */
static void conditions_fail_as_their_operands_become_known(void **state)
{
	const struct kt_term terms[] = {
		{ .value = 5, .size = 8, .op = KT_OP_EQUAL },
		{ .field = KT_TERM_RET, .size = 8, .op = KT_OP_EQUAL },
		{ .value = 9,
		  .condition = 3,
		  .field = 1,
		  .size = 8,
		  .op = KT_OP_ABOVE,
		  .flags = KT_TERM_LAST },
	};
	const u8 both = BIT(0) | BIT(3);

	assert_int_equal(kt_terms_test(terms, both, (u64[]){ 5, 10 }, 0, 2), both);
	assert_int_equal(kt_terms_test(terms, both, (u64[]){ 5, 9 }, 0, 2), BIT(0));
	assert_int_equal(kt_terms_test(terms, both, (u64[]){ 4, 10 }, 0, 2), BIT(3));
	assert_int_equal(kt_terms_test(terms, both, (u64[]){ 4, 9 }, 0, 2), 0);
	assert_int_equal(kt_terms_test(terms, both, (u64[]){ 0 }, KT_TERM_RET, 1), both);
	assert_int_equal(kt_terms_test(terms, both, (u64[]){ 1 }, KT_TERM_RET, 1), BIT(3));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(numbers_compare_mathematically),
		cmocka_unit_test(only_error_pointers_are_negative),
		cmocka_unit_test(untyped_errno_in_32_bits_is_negative),
		cmocka_unit_test(big_endian_operand_is_swapped),
		cmocka_unit_test(conditions_fail_as_their_operands_become_known),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
