// SPDX-License-Identifier: GPL-2.0-only
/* printf() would take several times as long as all the rest of a report. */
#include <time.h>

#include "base/text.h"

static const char hex_digits[] = "0123456789abcdef";

static const u64 powers_of_ten[] = {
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

/* Fills the digits before end, and returns what is left of the value. */
static u64 kt_fill_digits(char *end, u64 value, unsigned int digits)
{
	while (digits--) {
		*--end = (char)('0' + value % 10);
		value /= 10;
	}
	return value;
}

static unsigned int kt_count_digits(u64 value)
{
	/* 1233 / 4096 is just under log10(2). */
	unsigned int guess = (64 - __builtin_clzll(value | 1)) * 1233 >> 12;

	return guess + ((value | 1) >= powers_of_ten[guess]);
}

char *kt_put_decimal(char *to, u64 value)
{
	unsigned int digits = kt_count_digits(value);

	kt_fill_digits(to + digits, value, digits);
	return to + digits;
}

char *kt_put_signed(char *to, s64 value)
{
	if (value >= 0)
		return kt_put_decimal(to, value);
	*to = '-';
	return kt_put_decimal(to + 1, -(u64)value);
}

char *kt_put_hex(char *to, u64 value)
{
	char *end = to + 2 + (67 - __builtin_clzll(value | 1)) / 4;

	to[0] = '0';
	to[1] = 'x';
	for (char *at = end; at > to + 2; value >>= 4)
		*--at = hex_digits[value & 15];
	return end;
}

char *kt_put_fixed(char *to, u64 value, unsigned int decimals)
{
	unsigned int digits = kt_count_digits(value);
	unsigned int whole = digits > decimals ? digits - decimals : 1;
	char *end = to + whole + 1 + decimals;

	kt_fill_digits(to + whole, kt_fill_digits(end, value, decimals), whole);
	to[whole] = '.';
	return end;
}

char *kt_put_utc(char *to, u64 ns)
{
	static char prefix[32];
	static size_t length;
	static time_t cached;
	time_t second = (time_t)(ns / NSEC_PER_SEC);
	struct tm parts;

	if (!length || second != cached)
		length = strftime(prefix, sizeof(prefix), "%FT%T.", gmtime_r(&second, &parts));
	cached = second;
	to = (char *)mempcpy(to, prefix, length) + 9;
	kt_fill_digits(to, ns, 9);
	*to = 'Z';
	return to + 1;
}

char *kt_put_byte_escape(char *to, u8 byte)
{
	*to++ = '\\';
	*to++ = 'x';
	*to++ = hex_digits[byte >> 4];
	*to++ = hex_digits[byte & 15];
	return to;
}

static bool kt_needs_escape(u8 byte)
{
	return byte <= ' ' || byte > '~' || byte == '\\';
}

char *kt_put_escaped(char *to, const char *text, size_t length)
{
	for (size_t i = 0; i < length; i++) {
		if (kt_needs_escape(text[i]))
			to = kt_put_byte_escape(to, text[i]);
		else
			*to++ = text[i];
	}
	return to;
}

bool kt_is_plain(const char *text, size_t length)
{
	for (size_t i = 0; i < length; i++) {
		if (kt_needs_escape(text[i]) || strchr("\",=+-@", text[i]))
			return false;
	}
	return true;
}

struct kt_text kt_escaped(const char *text, size_t size)
{
	struct kt_text result;
	size_t most = (sizeof(result.text) - 1) / KT_ESCAPE_GROWTH;

	*kt_put_escaped(result.text, text, strnlen(text, KT_MIN(size, most))) = 0;
	return result;
}

struct kt_text kt_utc(u64 ns)
{
	struct kt_text result;

	*kt_put_utc(result.text, ns) = 0;
	return result;
}

struct kt_text kt_bytes(u64 size)
{
	static const char *const units[] = { "KiB", "MiB", "GiB", "TiB" };
	double amount = (double)size / 1024;
	struct kt_text result;
	size_t unit = 0;

	for (; amount >= 1024 && unit + 1 < ARRAY_SIZE(units); unit++)
		amount /= 1024;
	snprintf(result.text, sizeof(result.text), "%.1f %s", amount, units[unit]);
	return result;
}
