// SPDX-License-Identifier: GPL-2.0-only
/* ia64's PSR as SyMsk and by field. The bit numbers are the architecture manual's. */
#include "sample.h"

#define PP BIT(21)
#define IC BIT(13)
#define PK BIT(15)
#define DT BIT(17)
#define I BIT(14)
#define FTRACE_MASK 0x18ffffffffULL

/* Checks the report of a single call that has this status word. */
static void assert_report(u64 psr, u32 aux, u8 tag, const char *options, const char *wanted)
{
	KT_AUTO_FREE char *all = kt_format("-H -j0 %s", options), *got = NULL;
	struct kt_capture capture;
	struct kt_claim claim = {};
	struct kt_ring ring;

	sample_ring_init(&ring, 1);
	if (!sample_claim(&ring, &claim, KT_RECORD_CALL | tag, SAMPLE_CALL_BYTES))
		abort();
	sample_fill(claim.record.call, 1);
	claim.record.call->psr = psr;
	claim.record.call->aux = aux;
	kt_ring_commit(&ring, &claim);

	sample_capture_init(&capture, &ring, 1);
	capture.system.arch = KT_ARCH_IA64;
	capture.system.psr_mask[0] = FTRACE_MASK;
	capture.system.aux_mask[0] = KT_IA64_AUX_TPR;
	got = sample_report(&capture, all);
	assert_non_null(got);
	got[strcspn(got, "\n")] = 0;
	assert_string_equal(got, wanted);
	kt_capture_destroy(&capture);
	sample_ring_destroy(&ring);
}

static void all_32_system_masks(void **state)
{
	static const u64 bits[] = { PP, IC, PK, DT, I };

	for (u32 set = 0; set < 32; set++) {
		char wanted[] = "pQPDI";
		u64 psr = 0;

		for (size_t i = 0; i < ARRAY_SIZE(bits); i++) {
			if (set & BIT(i))
				psr |= bits[i];
			else
				wanted[i] = '_';
		}
		assert_report(psr, 0, KT_TAG_KPROBE, "-JSyMsk", wanted);
		assert_report(psr, 0, 0, "-JSyMsk", wanted);
		/* No other bit affects the mask. */
		assert_report(psr | ~(PP | IC | PK | DT | I), ~0U, KT_TAG_KPROBE, "-JSyMsk",
			      wanted);
	}
}

static void the_word_is_shown_as_far_as_it_was_read(void **state)
{
	assert_report(0x8000101008526010, 0, KT_TAG_KPROBE, "-JPSR", "0x8000101008526010");
	assert_report(0x8000101008526010, 0, 0, "-JPSR%s", "0x1008526010");
}

static void every_field_by_name(void **state)
{
	assert_report(
		0x00001412085a6010, 0, KT_TAG_KPROBE, "--psr-fields",
		"be=0,up=0,ac=0,mfl=1,mfh=0,ic=1,i=1,pk=0,dt=1,dfl=0,dfh=1,sp=1,pp=0,di=1,si=0,db=0,lp=0,tb=0,rt=1,cpl=2,is=0,mc=0,it=1,id=0,da=0,dd=0,ss=0,ri=2,ed=0,bn=1,ia=0,vm=0");
	assert_report(
		KT_NEVER, 0, 0, "--psr-fields",
		"be=1,up=1,ac=1,mfl=1,mfh=1,ic=1,i=1,pk=1,dt=1,dfl=1,dfh=1,sp=1,pp=1,di=1,si=1,db=1,lp=1,tb=1,rt=1,cpl=-,is=-,mc=1,it=1,id=-,da=-,dd=-,ss=-,ri=-,ed=-,bn=-,ia=-,vm=-");
	assert_report(I, 0, 0, "--psr-fields -jPSR -JSyMsk -f PSR:w:i=1", "____I");
	assert_report(DT, 0, 0, "--psr-fields -jPSR -JSyMsk -f PSR:vw:pp=1", "___D_");
}

static void priority_and_argument_count(void **state)
{
	const char *options = "-JTPR%s -JNargs%s -Jarg1%s -Jarg2%s";
	const u32 aux = 0x10050 | 2 << KT_IA64_AUX_NARGS_SHIFT;

	assert_report(0, aux, KT_TAG_KPROBE, options, "0x10050 2 0x2 -");
	assert_report(0, aux, 0, options, "0x10050 6 0x2 0x3");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(all_32_system_masks),
		cmocka_unit_test(the_word_is_shown_as_far_as_it_was_read),
		cmocka_unit_test(every_field_by_name),
		cmocka_unit_test(priority_and_argument_count),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
