/*
 * Counts on the units outside the core, such as the L3's slices and the memory controllers.
 *
 * These counters are shared by the package, so the window does not start and stop them: they run
 * for the whole pass, and are read before and after each run. A unit may have several boxes, such
 * as one for each slice. All are programmed alike and their counts are summed. A sum that lacks a
 * box would look right and be too low, so it takes the status of any box that exists and cannot
 * be counted.
 *
 * events/cores/ describes the units, boxes.c finds their boxes, and counter.c drives a counter in
 * one box through the accessors of registers.c.
 */
#include "pmu/uncore/uncore.h"

#include "events/uncore/config.h"
#include "lib/memory.h"
#include "pmu/uncore/dimms.h"
#include "pmu/uncore/energy.h"

/* Generous limits on rates, to tell whether a counter could wrap during a run. */
#define MOST_EVENTS_A_TICK 64
#define MOST_CLOCKS_A_TICK 4
#define MOST_WATTS	   1000
#define LEAST_TSC_HZ	   1000000000

#define for_each_member(member, set)                        \
	for (struct uncore_member *member = (set)->members; \
	     (member) < (set)->members + (set)->count; (member)++)

#define for_each_box(counter, member)                       \
	for (struct box_counter *counter = (member)->boxes; \
	     (counter) < (member)->boxes + (member)->box_count; (counter)++)

static void set_failure(struct uncore_member *member, enum status status, const char *reason)
{
	if (member->status != STATUS_OK)
		return;
	member->status = status;
	member->reason = reason;
}

/* Gives the sum the status of its boxes. */
static void judge_sum(struct uncore_member *member)
{
	const struct box_counter *unused = NULL;
	bool counted = false;

	for_each_box(counter, member) {
		if (counter->status == STATUS_OK)
			counted = true;
		else if (counter->unused)
			unused = counter;
		else if (!counter->absent)
			set_failure(member, counter->status, counter->reason);
	}
	if (counted)
		return;
	if (unused)
		set_failure(member, unused->status, unused->reason);
	else if (member->box_count == 1)
		set_failure(member, member->boxes->status, member->boxes->reason);
	else if (member->event->uncore.one_box)
		set_failure(member, STATUS_UNSUPPORTED, "this package has no box of that number");
	else
		set_failure(member, STATUS_UNSUPPORTED, "this package has no box of its unit");
}

void uncore_add(struct uncore_set *set, const struct event *event, unsigned counter)
{
	struct uncore_member *member = &set->members[set->count++];

	member->event = event;
	member->counter = counter;
	member->status = STATUS_OK;
	member->reason = NULL;
	member->joules = 0;
	member->box_count = 0;
}

static const struct found_unit *find_unit(struct uncore_set *set, const struct uncore_unit *unit)
{
	struct found_unit *found;

	for (found = set->units; found < set->units + set->unit_count; found++)
		if (found->boxes.unit == unit)
			return found;
	set->unit_count++;
	found->boxes.unit = unit;
	found->boxes.count = 0;
	found->boxes.beside_hbm = false;
	found->refusal = boxes_find(set->cpu, &found->boxes);
	if (!found->refusal)
		dimms_find(set->cpu, &found->boxes);
	return found;
}

/* The schedule has seen to it that the filters of a unit's members agree. */
static struct counter_setting setting_of(struct uncore_set *set, const struct uncore_member *member)
{
	const struct uncore_use *use = &member->event->uncore;
	struct counter_setting setting = { use->unit, member->counter,
					   .filter_bits = use->filter_bits };

	if (use->unit->kind == UNCORE_EVENTS && member->counter != UNCORE_FIXED)
		setting.select = member->event->encodings[0].select;
	for_each_member(other, set) {
		const struct uncore_use *its = &other->event->uncore;

		if (its->unit == use->unit)
			setting.filter |= its->filter & its->filter_bits;
	}
	return setting;
}

static void probe_boxes(struct uncore_set *set, struct uncore_member *member)
{
	const struct uncore_use *use = &member->event->uncore;
	const struct found_unit *found = find_unit(set, use->unit);
	const struct counter_setting setting = setting_of(set, member);

	if (found->refusal) {
		set_failure(member, STATUS_UNSUPPORTED, found->refusal);
		return;
	}

	/* An event in bytes stands for all the package's memory, not for this unit's share. */
	if (found->boxes.beside_hbm && member->event->scale == LINE_BYTES) {
		set_failure(member, STATUS_UNSUPPORTED,
			    "this package has HBM too, whose controllers are not counted");
		return;
	}
	for (unsigned i = 0; i < found->boxes.count; i++) {
		const struct uncore_box *box = &found->boxes.box[i];

		if (!use->one_box || use->box == box->number)
			counter_probe(&member->boxes[member->box_count++], box, &setting);
	}
	judge_sum(member);

	/* The other boxes could be counted, but a global enable would start the firmware's too. */
	if (use->unit->global && member->status != STATUS_OK)
		for_each_box(counter, member)
			counter_fail(counter, member->status, member->reason);
}

static void program_boxes(struct uncore_set *set, struct uncore_member *member)
{
	const struct counter_setting setting = setting_of(set, member);

	for_each_box(counter, member)
		counter_program(counter, &setting, &set->log);
}

/* Energy and raw lines have one MSR to read, and no box. */
static struct box_counter *add_msr(struct uncore_member *member, uint32_t address)
{
	member->boxes[0] = (struct box_counter){ .count = { ACCESS_MSR, address },
						 .width = member->event->uncore.unit->width };
	member->box_count = 1;
	return member->boxes;
}

static void open_energy(const struct cpu_info *cpu, struct uncore_member *member)
{
	uint32_t address;

	if (energy_find(cpu, member->counter, &address, &member->joules))
		add_msr(member, address);
	else
		set_failure(member, STATUS_UNSUPPORTED, "this CPU does not meter that energy");
}

static void open_raw(struct uncore_member *member, struct msr_log *log)
{
	const struct msr_line *msr_line = member->event->uncore.msr_line;
	struct box_counter *counter = add_msr(member, msr_line->read);
	uint64_t found;

	/*
	 * Restore a count that stands still until these writes start it, but not one that is
	 * running anyway.
	 */
	if (msr_line->write_count && register_read(counter->count, &found) &&
	    register_holds(counter->count, ~0ULL, found))
		msr_save(log, msr_line->read);
	for (unsigned i = 0; counter->status == STATUS_OK && i < msr_line->write_count; i++)
		if (!msr_change(log, msr_line->writes[i].address, msr_line->writes[i].value))
			counter_fail(counter, STATUS_UNSUPPORTED,
				     "an MSR that its line writes faults");
}

static bool has_boxes(const struct uncore_member *member)
{
	return unit_has_boxes(member->event->uncore.unit);
}

void uncore_open(struct uncore_set *set, const struct cpu_info *cpu)
{
	set->cpu = cpu;
	set->unit_count = set->log.count = set->raw_log.count = 0;

	/* All are probed first, so that our own selects are not mistaken for the firmware's. */
	for_each_member(member, set) {
		if (has_boxes(member))
			probe_boxes(set, member);
	}
	for_each_member(member, set) {
		if (has_boxes(member))
			program_boxes(set, member);
		else if (member->event->uncore.msr_line)
			open_raw(member, &set->raw_log);
		else
			open_energy(cpu, member);
		judge_sum(member);
	}
}

void uncore_begin(struct uncore_set *set)
{
	for_each_member(member, set) {
		for_each_box(counter, member)
			counter_read(counter, &counter->before);
	}
}

static bool is_clock(const struct uncore_member *member)
{
	return member->event->uncore.unit->kind == UNCORE_CLOCK || member->counter == UNCORE_FIXED;
}

/* The most that one of @member's counters can gain in @ticks. */
static double most_gain(const struct uncore_member *member, uint64_t ticks, uint64_t tsc_hz)
{
	const struct uncore_unit *unit = member->event->uncore.unit;
	double rate = is_clock(member) ? MOST_CLOCKS_A_TICK : MOST_EVENTS_A_TICK;

	if (unit->most_a_tick)
		rate = unit->most_a_tick;
	if (member->joules > 0)
		rate = MOST_WATTS / member->joules / (double)(tsc_hz ?: LEAST_TSC_HZ);
	return rate * (double)ticks;
}

/*
 * A channel without a DIMM, or a link without a partner, may have its clock stopped. So may one
 * that is only asleep, which is why it is judged anew in each run. A channel that is known to have
 * a DIMM is never taken as unused.
 */
static void judge_clock(const struct uncore_member *member, struct box_counter *counter)
{
	const struct uncore_unit *unit = member->event->uncore.unit;

	if (counter->gain || counter->clock_moved || !(is_clock(member) || unit_has_clock(unit)))
		return;

	const bool may_be_unused = unit->sparse && !counter->box->has_dimm;

	if (may_be_unused)
		counter_fail(counter, STATUS_STUCK,
			     "its clock stands still: it is unused, or the firmware froze it");
	else if (is_clock(member))
		counter_fail(counter, STATUS_STUCK, "the uncore's clock did not move");
	else
		counter_fail(counter, STATUS_STUCK,
			     "its box's clock stands still: the firmware may have frozen it");
	counter->unused = may_be_unused;
}

static void judge_gain(const struct uncore_member *member, struct box_counter *counter, double most)
{
	const struct uncore_unit *unit = member->event->uncore.unit;
	const uint64_t top = low_bits(counter->width);

	counter->status = STATUS_OK;
	counter->reason = NULL;
	counter->unused = false;
	counter->gain = (counter->after - counter->before) & top;
	if (unit->kind == UNCORE_RAW && counter->after < counter->before)
		counter_fail(counter, STATUS_OVERFLOW,
			     "the MSR went down, and its width is not known");
	else if (most > (double)top || (unit->saturates && counter->after >= top))
		counter_fail(counter, STATUS_OVERFLOW,
			     "the counter had time to wrap: try fewer iterations");
	else
		judge_clock(member, counter);
}

/* All are read before any is judged, to keep the readings close to the run. */
void uncore_end(struct uncore_set *set, uint64_t ticks, uint64_t *values)
{
	for_each_member(member, set) {
		for_each_box(counter, member)
			counter_read(counter, &counter->after);
	}
	for_each_member(member, set) {
		const double most = most_gain(member, ticks, set->cpu->tsc_hz);
		uint64_t sum = 0;

		for_each_box(counter, member) {
			if (!counter_is_running(counter))
				continue;
			judge_gain(member, counter, most);
			sum += counter->gain;
		}
		judge_sum(member);
		*values++ = member->status == STATUS_OK ? sum : 0;
	}
}

bool uncore_uses_msr(const struct uncore_set *set, uint32_t address)
{
	for (unsigned i = 0; i < set->log.count; i++) {
		const struct uncore_register *where = &set->log.saved[i].where;

		if (where->access == ACCESS_MSR && where->address == address)
			return true;
	}
	return msr_log_has(&set->raw_log, address);
}

void uncore_close(struct uncore_set *set)
{
	register_undo_to(&set->log, 0);
	msr_undo(&set->raw_log);
}
