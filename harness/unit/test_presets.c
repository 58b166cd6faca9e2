/* PAPI's presets: their names, and the events behind them against libpfm4's tables. */
#include "harness/unit/event_target.h"

#include "events/formula.h"
#include "lib/format.h"

/* All that PAPI's papi_common_strings.h has. */
static const char papi_names[] =
	"BRU_IDL BR_CN BR_INS BR_MSP BR_NTK BR_PRC BR_TKN BR_UCN BTAC_M CA_CLN CA_INV CA_ITV "
	"CA_SHR CA_SNP CSR_FAL CSR_SUC CSR_TOT DP_OPS FAD_INS FDV_INS FMA_INS FML_INS FNV_INS "
	"FPU_IDL FP_INS FP_OPS FP_STAL FSQ_INS FUL_CCY FUL_ICY FXU_IDL HP_OPS HW_INT INT_INS "
	"L1_DCA L1_DCH L1_DCM L1_DCR L1_DCW L1_ICA L1_ICH L1_ICM L1_ICR L1_ICW L1_LDM L1_STM "
	"L1_TCA L1_TCH L1_TCM L1_TCR L1_TCW L2_DCA L2_DCH L2_DCM L2_DCR L2_DCW L2_ICA L2_ICH "
	"L2_ICM L2_ICR L2_ICW L2_LDM L2_STM L2_TCA L2_TCH L2_TCM L2_TCR L2_TCW L3_DCA L3_DCH "
	"L3_DCM L3_DCR L3_DCW L3_ICA L3_ICH L3_ICM L3_ICR L3_ICW L3_LDM L3_STM L3_TCA L3_TCH "
	"L3_TCM L3_TCR L3_TCW LD_INS LST_INS LSU_IDL MEM_RCY MEM_SCY MEM_WCY PRF_DM REF_CYC "
	"RES_STL SP_OPS SR_INS STL_CCY STL_ICY SYC_INS TLB_DM TLB_IM TLB_SD TLB_TL TOT_CYC "
	"TOT_IIS TOT_INS VEC_DP VEC_HP VEC_INS VEC_SP ";

static struct formula preset(const struct event_target *target, struct text name)
{
	struct formula formula;
	struct error error;
	char text[32];

	format(text, sizeof(text), "PAPI_%.*s", TEXT_ARG(name));
	if (!formula_parse(target, text_of(text), &formula, &error))
		fail_msg("design %d: %s", target->cpu->uarch, error.message);
	return formula;
}

static void every_name_is_counted_or_has_a_reason(void **state)
{
	for (enum uarch uarch = 0; uarch < UARCH_COUNT; uarch++) {
		const struct event_target target = target_of(uarch);
		struct text rest = text_of(papi_names), name;
		size_t count = 0;

		for (; text_cut(&rest, ' ', &name); count++) {
			const struct formula formula = preset(&target, name);

			assert_true(!formula.events[0].counters != !formula.events[0].absent);
		}
		assert_non_null(formula_name(FORMULA_SUM, count - 1));
		assert_null(formula_name(FORMULA_SUM, count));
	}
}

/* For the cores that have no vendor's file, this is the only check of the bits. */
static unsigned check_terms(const struct event_target *target, const char *table,
			    unsigned *compared)
{
	const struct core_design *design = design_of(target->cpu);
	unsigned wrong = 0;

	for_each_row(row, design->terms) {
		struct event event;
		struct error error;

		if (row != named_event_find(design->terms, target->cpu, text_of(row->name)))
			continue;

		const bool known = event_parse(target, text_of(row->name), &event, &error);

		*compared += known;

		/* libpfm4 lacks Core 2's demand requests; Linux's LLC-loads has the bits. */
		if (known ? event.encodings[0].select != row->select
			  : !design->products && !strstr(row->name, ".DEMAND.")) {
			print_message("%s: %s is 0x%lx\n", table, row->name,
				      event.encodings[0].select);
			wrong++;
		}
	}
	return wrong;
}

static void terms_have_the_bits_of_libpfm4(void **state)
{
	unsigned compared = 0, wrong = 0;

	for (enum uarch uarch = 0; uarch < UARCH_COUNT; uarch++) {
		for_each_row(table, core_designs[uarch]->libpfm4) {
			const struct event_target target = target_with_table(uarch, table);

			if (!table->unit)
				wrong += check_terms(&target, table->name, &compared);
		}
	}
	print_message("%u terms compared\n", compared);
	assert_true(compared > 600);
	assert_int_equal(wrong, 0);
}

/* Each bit of Intel's event is one width and precision, and so has a known number of elements. */
static void operations_are_weighted_by_their_elements(void **state)
{
	static const int elements[] = { 1, 1, 2, 4, 4, 8, 8, 16 };
	const struct event_target target = target_of(UARCH_SUNNY_COVE);
	const struct formula formula = preset(&target, text_of("FP_OPS"));
	int weights[ARRAY_SIZE(elements)] = { 0 };

	for (unsigned i = 0; i < formula.count; i++)
		for_each_bit(bit, bits(formula.events[i].encodings[0].select, 15, 8))
			weights[bit] += formula.weights[i];
	assert_memory_equal(weights, elements, sizeof(elements));
}

static void a_doubtful_preset_says_why_it_is_missing(void **state)
{
	const struct event_target target = target_of(UARCH_ZEN3);

	assert_says(preset(&target, text_of("FP_INS")).events[0].absent, "retirement");
	assert_says(preset(&target, text_of("BR_PRC")).events[0].absent, "conditional");
	assert_says(preset(&target, text_of("CSR_TOT")).events[0].absent, "PAPI defines it for no");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(every_name_is_counted_or_has_a_reason),
		cmocka_unit_test(terms_have_the_bits_of_libpfm4),
		cmocka_unit_test(operations_are_weighted_by_their_elements),
		cmocka_unit_test(a_doubtful_preset_says_why_it_is_missing),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
