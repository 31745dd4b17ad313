// SPDX-License-Identifier: GPL-2.0-only
/* Compares the x86-64 decoder with objdump, on every instruction of this machine's C library. */
#include <dlfcn.h>
#include <gnu/libc-version.h>

#include "code/decode.h"
#include "sample.h"

static enum kt_flow flow_of(const char *text)
{
	while (!strncmp(text, "notrack ", 8) || !strncmp(text, "bnd ", 4) ||
	       !strncmp(text, "repz ", 5) || !strncmp(text, "addr32 ", 7) ||
	       !strncmp(text, "data16 ", 7) || !strncmp(text, "rex.W ", 6))
		text = strchr(text, ' ') + 1;
	if (*text == 'j' || !strncmp(text, "loop", 4))
		return text[1] == 'm' ? KT_FLOW_JUMP : KT_FLOW_BRANCH;
	if (!strncmp(text, "call", 4) || !strncmp(text, "ret", 3))
		return *text == 'c' ? KT_FLOW_CALL : KT_FLOW_RETURN;
	if (!strncmp(text, "hlt", 3) || !strncmp(text, "ud2", 3) || !strncmp(text, "int3", 4))
		return KT_FLOW_TRAP;
	return strncmp(text, "syscall", 7) ? KT_FLOW_ON : KT_FLOW_SYSCALL;
}

/* Checks a line of the form "address:<tab>bytes<tab>text". Returns false if it was skipped. */
static bool check_line(char *line)
{
	char *at, *text = strrchr(line, '\t');
	u64 addr = strtoull(line, &at, 16);
	u8 code[2 * KT_MAX_INSTRUCTION] = {};
	struct kt_instruction insn;
	size_t size = 0;

	if (*at++ != ':' || !text || text == at)
		return false;
	for (*text++ = 0; at[strspn(at, " \t")]; size++)
		code[size] = strtoul(at, &at, 16);
	/* objdump prints "fwait" and the instruction after it as one instruction. */
	if (*code == 0x9b)
		return false;
	if (!kt_decode_x86(&insn, code, sizeof(code), addr) || insn.size != size ||
	    insn.flow != flow_of(text) || insn.relative != !!strstr(text, "(%rip)") ||
	    (insn.relative && insn.target != strtoull(strchr(text, '#') + 1, NULL, 16)))
		fail_msg("%s %s", line, text);
	return true;
}

static void agrees_with_objdump(void **state)
{
	KT_AUTO_FREE char *command = NULL, *line = NULL;
	size_t capacity = 0, count = 0;
	Dl_info library;
	FILE *listing;

	assert_true(dladdr((void *)gnu_get_libc_version, &library));
	command = kt_format("objdump -d --insn-width=15 -j .text '%s'", library.dli_fname);
	listing = popen(command, "r"); /* NOLINT(cert-env33-c) */
	while (getline(&line, &capacity, listing) > 0) {
		if (check_line(line))
			count++;
	}
	assert_int_equal(pclose(listing), 0);
	assert_true(count > 100000);
}

int main(void)
{
	const struct CMUnitTest tests[] = { cmocka_unit_test(agrees_with_objdump) };

	return cmocka_run_group_tests(tests, NULL, NULL);
}
