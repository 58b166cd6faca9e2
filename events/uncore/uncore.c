/*
 * Binds an uncore event: from a unit's name, a select and a filter to the counters of this part
 * that take it. The units themselves are in the descriptions in events/cores/. This goes by CPUID
 * alone, so whether a box is really there is learnt only when a pass opens.
 */
#include "events/uncore/uncore.h"

#include "events/cores/intel_servers.h"
#include "events/perf_pmus.h"
#include "events/uncore/filter.h"

/* clang-format off */
/* The "Unit" of Intel's and Linux's event files. */
static const struct {
	const char *theirs, *name;
} aliases[] = {
	{ "CBO", "uncore_cbox" },	{ "CBOX", "uncore_cbox" },
	{ "ARB", "uncore_arb" },	{ "CLOCK", "uncore_clock" },
	{ "NCU", "uncore_clock" },	{ "CNCU", "uncore_clock" },
	{ "cbox_0", "uncore_clock" },	{ "uncore_cncu", "uncore_clock" },
	{ "SNCU", "uncore_sncu" },	{ "HAC_CBO", "uncore_hac_cbox" },
	{ "HAC_ARB", "uncore_hac_arb" }, { "NB", "amd_nb" },
	{ "L3PMC", "amd_l3" },		{ "DFPMC", "amd_df" },
	{ "UMCPMC", "amd_umc" },	{ "CHA", "uncore_cha" },
	{ "iMC", "uncore_imc" },	{ "imc_free_running", "uncore_imc_free_running" },
	{ "UPI", "uncore_upi" },	{ "UPI LL", "uncore_upi" },
	{ "UBOX", "uncore_ubox" },
};

/*
 * Only a box's first counter has an occupancy input. From Linux's uncore_snb.c and uncore_snbep.c,
 * but for the last, which is from Intel's file.
 */
static const struct {
	const char *unit;
	uint8_t code;
	const struct model_range *models;
} occupancies[] = {
	{ "uncore_arb", 0x80 },	{ "uncore_arb", 0x83 },
	{ "uncore_cha", 0x11 },	{ "uncore_cha", 0x36 },	{ "uncore_cha", 0x3b, ONLY(SKYLAKE_SP) },
};
/* clang-format on */

const struct uncore_unit *uncore_unit_at(const struct cpu_info *cpu, size_t index)
{
	for_each_row(unit, package_design_of(cpu)->uncore_units) {
		if (cpu_among(cpu, unit->models) && !index--)
			return unit;
	}
	return NULL;
}

static const char *alias_of(struct text name)
{
	for (size_t i = 0; i < ARRAY_SIZE(aliases); i++)
		if (text_is(name, aliases[i].theirs))
			return aliases[i].name;
	return NULL;
}

const char *uncore_unit_name(struct text name)
{
	name = text_trim(name);

	const char *alias = alias_of(name);

	if (alias)
		return alias;
	for (enum uarch uarch = 0; uarch < UARCH_COUNT; uarch++) {
		for_each_row(unit, core_designs[uarch]->uncore_units) {
			if (text_is(name, unit->name))
				return unit->name;
		}
	}
	return NULL;
}

static bool is_unit(const struct uncore_unit *unit, const char *name)
{
	return text_is(text_of(unit->name), name);
}

static const struct uncore_unit *find_unit(const struct cpu_info *cpu, struct text name)
{
	for_each_row(unit, package_design_of(cpu)->uncore_units) {
		if (text_is(name, unit->name) && cpu_among(cpu, unit->models))
			return unit;
	}
	return NULL;
}

/* A definition's unit may be one box, as is Linux's "imc_free_running_1". */
static struct pmu_name split_unit(const char *name)
{
	const struct text whole = text_of(name);

	return text_glob(text_of("*_?"), whole) && !uncore_unit_name(whole)
		       ? pmu_name_of(whole)
		       : (struct pmu_name){ whole };
}

const struct uncore_unit *uncore_unit_find(const struct cpu_info *cpu, const char *name)
{
	const struct text base = text_trim(split_unit(name).base);
	const char *alias = alias_of(base);

	return find_unit(cpu, alias ? text_of(alias) : base);
}

uint64_t uncore_umask_bits(const struct uncore_unit *unit)
{
	uint64_t taken = unit ? unit->select_bits & MASK(63, 32) : 0, above = MASK(63, 32);

	while (above & taken)
		above <<= 1;
	return SELECT_UMASK(0xff) | taken | above;
}

static bool wants_fixed(const struct cpu_info *cpu, const struct uncore_unit *unit,
			const struct event *event)
{
	return unit->kind == UNCORE_EVENTS && cpu->vendor == VENDOR_INTEL &&
	       (!event->encoding_count || event->encodings[0].select == UNCORE_CODE_CLOCK);
}

/* A client has one clock, whichever unit it is asked of. A server's units have their own. */
static const struct uncore_unit *unit_for(const struct cpu_info *cpu, const struct event *event)
{
	const struct uncore_unit *unit = uncore_unit_find(cpu, event->uncore.name);

	if (unit && wants_fixed(cpu, unit, event))
		return find_unit(cpu, text_of("uncore_clock")) ?: unit;
	return unit;
}

/* Codes xE0 to xFF, as in Linux's amd_is_nb_event(). */
static bool is_northbridge_code(uint64_t select)
{
	return (select & 0xe0) == 0xe0;
}

bool event_is_shared(const struct cpu_info *cpu, const struct event *event)
{
	const struct uncore_unit *northbridge =
		cpu_like_amd(cpu) ? find_unit(cpu, text_of("amd_nb")) : NULL;

	return event->uncore.unit || (northbridge && northbridge->kind == UNCORE_IN_CORE &&
				      is_northbridge_code(event->encodings[0].select));
}

/* Narrows the counters of @event, and turns its select into the unit's own layout. */
static void constrain(const struct cpu_info *cpu, const struct uncore_unit *unit,
		      struct event *event)
{
	uint64_t *select = &event->encodings[0].select;
	const unsigned code = bits(*select, 7, 0);

	if (unit->perfmon_v2) {
		event->counters &= low_bits(bits(cpu->pmu_leaves.amd.ebx, 15, 10));
		*select = (*select & ~SELECT_UMASK(0xf00)) | bits(*select, 43, 40) << 24;
	}

	event->counters &= low_bits(UNCORE_COUNTERS);
	for (size_t i = 0; i < ARRAY_SIZE(occupancies); i++)
		if (code == occupancies[i].code && is_unit(unit, occupancies[i].unit) &&
		    cpu_among(cpu, occupancies[i].models))
			event->counters &= BIT(0);
	if (!unit->enable && !(*select & ~(SELECT_THRESHOLD | SELECT_EDGE | SELECT_INVERT)))
		event_rule_out(event, "code 0 is no event on this unit: it turns the counter off");
	if (is_unit(unit, "uncore") && code == 0x35)
		event_rule_out(event, "it needs the address matcher; use --msr-config");

	/* Linux's files for Zen 4 and 5 give the sampled latencies a SliceId of 3. */
	if (is_unit(unit, "amd_l3") && design_has(cpu, TRAIT_L3_LATENCY_SLICE_3) &&
	    (code == 0xac || code == 0xad))
		*select |= MASK(49, 48);
}

static bool bind_in_core(const struct event_target *target, struct event *event,
			 struct error *error)
{
	event->counters &= target->counters;
	event->rings = SELECT_RINGS;
	if (!event->counters)
		event_rule_out(event, "the core lacks the counter that it needs");
	return is_northbridge_code(event->encodings[0].select) ||
	       fail(error, "the northbridge's codes end in 0xe0 to 0xff");
}

static bool check_settings(const struct settings *settings, const struct event *event,
			   struct error *error)
{
	if (settings->given & SELECT_RINGS)
		return fail(error, "the uncore counts in all rings, and takes neither u nor k");
	if (settings->extra_kind || event->extra)
		return fail(error, "the uncore has no extra MSR");
	if ((event->source || event->vendor_name) &&
	    (settings->given & SELECT_IDENTITY || settings->umask_ext))
		return fail(error, "the code and unit mask are part of this event");
	return true;
}

/* The older clients' uncore_imc has no unit masks, and numbers its counters by codes from 1. */
static uint64_t free_counter_for(const struct uncore_unit *unit, uint64_t select)
{
	if (is_unit(unit, "uncore_imc") && select && select <= UNCORE_COUNTERS)
		return BIT(select - 1);
	for_each_bit(counter, unit->counters)
		if (select ==
		    (UNCORE_CODE_CLOCK | SELECT_UMASK(unit->free_counters[counter].umask)))
			return BIT(counter);
	return 0;
}

/*
 * A bit that the unit lacks is a mistake if the user set it. It is not if it comes from a file, or
 * from the extended unit mask of a line that was written for another server.
 */
static bool check_bits(const struct uncore_unit *unit, const struct settings *settings,
		       uint64_t reserved, struct event *event, struct error *error)
{
	const uint64_t typed = reserved & settings->select & ~settings->umask_bits;

	if (typed)
		return fail(error, "%s does not take bit %u of the select (%s)", unit->name,
			    next_bit(typed, 0), select_field_name(typed));
	if (reserved)
		event_rule_out(event, "its select has a bit that its unit lacks on this CPU");
	return true;
}

/* Leaves in @event->counters those of @unit that can count it. */
static bool choose_counters(const struct cpu_info *cpu, const struct uncore_unit *unit,
			    const struct settings *settings, struct event *event,
			    struct error *error)
{
	const uint64_t select = event->encodings[0].select;
	const bool fixed = wants_fixed(cpu, unit, event);
	uint64_t reserved = select & ~unit->select_bits;

	if (fixed || (unit->kind == UNCORE_CLOCK && select == UNCORE_CODE_CLOCK))
		reserved = select == UNCORE_CODE_CLOCK ? 0 : select;
	if (unit->kind == UNCORE_FREE_RUNNING)
		reserved = select & ~SELECT_IDENTITY & MASK(31, 0);
	if (!check_bits(unit, settings, reserved, event, error))
		return false;
	if (event->absent)
		return true;

	if (fixed)
		event->counters = BIT(UNCORE_FIXED);
	else if (unit->kind == UNCORE_CLOCK)
		event->counters = BIT(0);
	else if (unit->kind == UNCORE_FREE_RUNNING)
		event->counters = free_counter_for(unit, select);
	else if (unit->kind == UNCORE_ENERGY)
		event->counters = select && select <= UNCORE_COUNTERS ? BIT(select - 1) : 0;
	else if (unit->kind == UNCORE_EVENTS)
		constrain(cpu, unit, event);
	if (settings->counter)
		event->counters &= fixed && settings->counter == FIXED(0)
					   ? BIT(UNCORE_FIXED)
					   : settings->counter & low_bits(UNCORE_COUNTERS);
	if (unit->kind != UNCORE_IN_CORE)
		event->encoding_count = unit->kind == UNCORE_EVENTS && !fixed;
	return true;
}

/* A unit that never has a second box is counted whole, with or without a number. */
static void choose_box(const struct uncore_unit *unit, const struct settings *settings,
		       struct event *event)
{
	const struct pmu_name own = split_unit(event->uncore.name);
	const uint64_t box = settings->box ? settings->box - 1 : own.box;
	const unsigned boxes = unit->kind == UNCORE_IN_CORE ? 1 : unit->boxes;

	if (own.one_box && box != own.box)
		event_rule_out(event, "it is an event of another box");
	if (boxes && box >= boxes)
		event_rule_out(event, "its unit has no box of that number");
	event->uncore.one_box = (settings->box || own.one_box) && boxes != 1;
	event->uncore.box = (unsigned)box;
}

bool uncore_bind(const struct event_target *target, const struct settings *settings,
		 struct event *event, struct error *error)
{
	const struct uncore_unit *unit = unit_for(target->cpu, event);

	if (!check_settings(settings, event, error))
		return false;
	if (!unit || event->absent) {
		event_rule_out(event, UNIT_NOT_DRIVEN);
		return true;
	}
	event->encodings[0].select |= settings->umask_ext << 32;
	if (!choose_counters(target->cpu, unit, settings, event, error))
		return false;
	filter_bind(target->cpu, unit, settings, event);
	choose_box(unit, settings, event);
	if (unit->kind == UNCORE_IN_CORE)
		return bind_in_core(target, event, error);

	event->uncore.counters = event->absent ? 0 : event->counters & unit->counters;
	event->uncore.unit = event->uncore.counters ? unit : NULL;
	event_rule_out(event, event->uncore.unit ? UNCORE_ONLY
						 : "its unit has no counter for it on this CPU");
	return true;
}
