/*
 * Drives one counter of one box, whatever kind of register the box has.
 *
 * Linux resets a box when it takes it, and freezes it while it programs. We do neither: a reset
 * would lose values that must be restored, and a count is the difference of two readings, so it
 * does not matter when it starts. A freeze that the firmware left is lifted for the pass. Not every
 * freeze can be read, though, and a frozen box counts zeros that look right. So a counter first
 * counts its box's clock for a moment, to show that it can move.
 */
#include "pmu/uncore/counter.h"

#include "events/event.h"

#define GLOBAL_FREEZE BIT(0)

/* Each read takes many of the box's cycles. */
#define CLOCK_READS 16

void counter_fail(struct box_counter *counter, enum status status, const char *reason)
{
	if (!counter_is_running(counter))
		return;
	counter->status = status;
	counter->reason = reason;
	counter->unused = false;
}

static bool refuse(struct box_counter *counter, const char *reason)
{
	counter_fail(counter, STATUS_UNSUPPORTED, reason);
	return false;
}

/* A silent box is absent only where a package need not have them all. */
static bool refuse_silent(struct box_counter *counter, bool may_be_absent, const char *reason)
{
	if (counter->box->has_dimm)
		return refuse(counter, "a channel has a DIMM, but the firmware hides its counters");
	counter->absent = may_be_absent;
	return refuse(counter, reason);
}

/* Selects of 64 bits are 8 bytes apart on a device. */
static bool has_wide_selects(const struct uncore_box *box)
{
	return box->access == ACCESS_MSR || box->step == sizeof(uint64_t);
}

static struct uncore_register select_of(const struct uncore_unit *unit,
					const struct uncore_box *box, unsigned index)
{
	if (index == UNCORE_FIXED)
		return box_register(box, unit->fixed_select, false);
	return box_register(box, box->select + index * box->step, has_wide_selects(box));
}

static struct uncore_register count_of(const struct uncore_unit *unit, const struct uncore_box *box,
				       unsigned index)
{
	const unsigned step = box->access == ACCESS_MSR ? box->step : sizeof(uint64_t);
	uint32_t offset = box->count + index * step;

	if (index == UNCORE_FIXED)
		offset = unit->fixed_count;
	else if (unit->kind == UNCORE_FREE_RUNNING)
		offset = unit->free_counters[index].offset;
	return box_register(box, offset, box->width > 32);
}

/* The fixed counters keep their enable bit where the general ones have lost it. */
static uint64_t enable_of(const struct uncore_unit *unit, unsigned index)
{
	return index == UNCORE_FIXED ? SELECT_ENABLE : unit->enable;
}

/* Whether the box has all that the event needs. A discovery table may describe any box. */
static bool can_count(const struct uncore_box *box, const struct counter_setting *setting)
{
	const bool uses_known_offsets = setting->index == UNCORE_FIXED || setting->filter_bits;

	return box->counters & BIT(setting->index) &&
	       (has_wide_selects(box) || setting->select <= UINT32_MAX) &&
	       (!uses_known_offsets || box->access == setting->unit->access) &&
	       (!setting->filter_bits || setting->unit->filters);
}

static bool probe_selects(struct box_counter *counter, const struct counter_setting *setting)
{
	const struct uncore_unit *unit = setting->unit;
	const uint64_t general = counter->box->counters & low_bits(UNCORE_COUNTERS);

	for_each_bit(index, general | BIT(setting->index)) {
		const struct uncore_register select = select_of(unit, counter->box, index);
		uint64_t value;

		if (!register_read(select, &value))
			return refuse(counter, "its unit's registers fault");
		if (register_is_absent(select, value))
			return refuse_silent(counter, unit->sparse, "its box does not answer");
		if (value & (enable_of(unit, index) ?: SELECT_CODE(0xff))) {
			counter_fail(counter, STATUS_BUSY, "the firmware is using its unit");
			return false;
		}
	}
	return true;
}

static bool is_moving(struct uncore_register count)
{
	uint64_t first, later;

	if (!register_read(count, &first))
		return false;
	for (unsigned i = 0; i < CLOCK_READS; i++)
		if (register_read(count, &later) && later != first)
			return true;
	return false;
}

/* One of 32 bits has every value in its turn. */
static void probe_free_running(struct box_counter *counter, const struct uncore_unit *unit)
{
	uint64_t value;

	if (!register_read(counter->count, &value))
		refuse(counter, "reading its counter faults");
	else if (counter->count.wide && register_is_absent(counter->count, value))
		refuse_silent(counter, unit->sparse, "its box does not answer");
	else if (unit->has_clock_event)
		counter->clock_moved = is_moving(count_of(unit, counter->box, unit->clock_event));
}

void counter_probe(struct box_counter *counter, const struct uncore_box *box,
		   const struct counter_setting *setting)
{
	*counter = (struct box_counter){ .number = box->number, .box = box, .width = box->width };
	if (box->absent) {
		refuse_silent(counter, true, box->absent);
		return;
	}
	if (!can_count(box, setting)) {
		refuse(counter, "its box lacks the counter or the filter that it needs");
		return;
	}
	counter->count = count_of(setting->unit, box, setting->index);
	if (setting->unit->kind == UNCORE_FREE_RUNNING)
		probe_free_running(counter, setting->unit);
	else
		probe_selects(counter, setting);
}

/*
 * It is written even if it reads as clear, since Sierra Forest's Ubox does not count until then
 * (Linux, "Implement global init callback for GNR uncore"). One that does not answer is left alone.
 */
static bool lift_global_freeze(struct uncore_register global, struct register_log *log)
{
	uint64_t value;

	if (!global.address || !register_read(global, &value) || register_is_absent(global, value))
		return true;
	register_change(log, global, GLOBAL_FREEZE, 0);
	return register_holds(global, GLOBAL_FREEZE, 0);
}

/* As in Linux, this too is written whatever it reads. */
static bool lift_box_freeze(const struct uncore_unit *unit, const struct uncore_box *box,
			    struct register_log *log)
{
	const struct uncore_register control = box_register(box, unit->control, false);
	uint64_t value;

	if (!register_read(control, &value))
		return false;
	value &= ~(uint64_t)unit->resets;
	return register_log_add(log, control, value) &&
	       register_write(control, value & ~(uint64_t)unit->freeze) &&
	       register_holds(control, unit->freeze, 0);
}

static bool set_filters(const struct uncore_box *box, const struct counter_setting *setting,
			struct register_log *log)
{
	for (unsigned i = 0; setting->filter_bits && i < setting->unit->filters; i++) {
		const struct uncore_register filter =
			box_register(box, setting->unit->filter + i, false);
		const uint32_t value = setting->filter >> 32 * i;
		const uint32_t needed = setting->filter_bits >> 32 * i;

		if (!register_change(log, filter, ~0ULL, value) ||
		    !register_holds(filter, needed, value & needed))
			return false;
	}
	return true;
}

/* Parts with fewer slices or threads need not keep all the bits of @everyone. */
static bool write_select(const struct box_counter *counter, const struct counter_setting *setting,
			 uint64_t event)
{
	const struct uncore_unit *unit = setting->unit;
	const struct uncore_register select = select_of(unit, counter->box, setting->index);
	const uint64_t value = event | enable_of(unit, setting->index);

	return register_write(select, value | unit->everyone) &&
	       register_holds(select, ~unit->everyone, value);
}

/* For the Ubox, which has no event for its clock. The counter is put back at once. */
static bool fixed_counter_moves(const struct uncore_unit *unit, const struct uncore_box *box,
				struct register_log *log)
{
	const struct uncore_register select = select_of(unit, box, UNCORE_FIXED);
	const struct uncore_register count = count_of(unit, box, UNCORE_FIXED);
	const unsigned mark = log->count;

	if (register_holds(select, SELECT_ENABLE, SELECT_ENABLE))
		return is_moving(count);

	const bool moves = register_save(log, count) &&
			   register_change(log, select, 0, SELECT_ENABLE) && is_moving(count);

	register_undo_to(log, mark);
	return moves;
}

/* A fixed counter is a clock itself, and shows by its own count whether it moves. */
static bool try_clock(struct box_counter *counter, const struct counter_setting *setting,
		      struct register_log *log)
{
	const struct uncore_unit *unit = setting->unit;

	if (setting->index == UNCORE_FIXED || !unit_has_clock(unit))
		return true;
	if (!unit->has_clock_event) {
		counter->clock_moved = fixed_counter_moves(unit, counter->box, log);
		return true;
	}
	if (!write_select(counter, setting, unit->clock_event)) {
		if (counter->box->optional)
			return refuse_silent(counter, true, "its box is switched off");
		return false;
	}
	counter->clock_moved = is_moving(counter->count);
	return true;
}

static bool set_global_enable(const struct uncore_unit *unit, struct register_log *log)
{
	const struct uncore_register global = { ACCESS_MSR, unit->global };

	return !unit->global || (register_change(log, global, 0, unit->global_enable) &&
				 register_holds(global, unit->global_enable, unit->global_enable));
}

/* A counter that has just taken its clock's event is known not to be locked. */
static bool set_event(struct box_counter *counter, const struct counter_setting *setting,
		      struct register_log *log)
{
	if (set_filters(counter->box, setting, log) &&
	    write_select(counter, setting, setting->select))
		return true;
	if (setting->index == UNCORE_FIXED)
		return false;
	return refuse(counter, setting->unit->has_clock_event
				       ? "its unit refused this encoding"
				       : "its unit refused this encoding, or is locked");
}

/* The log undoes backwards, so that the counter has stopped before its count is put back. */
void counter_program(struct box_counter *counter, const struct counter_setting *setting,
		     struct register_log *log)
{
	const struct uncore_unit *unit = setting->unit;
	const struct uncore_box *box = counter->box;

	if (counter->status != STATUS_OK || unit->kind == UNCORE_FREE_RUNNING)
		return;

	const bool good = lift_global_freeze(box->global, log) &&
			  (!unit->freeze || lift_box_freeze(unit, box, log)) &&
			  register_save(log, counter->count) &&
			  register_save(log, select_of(unit, box, setting->index)) &&
			  (!unit->saturates || register_write(counter->count, 0)) &&
			  try_clock(counter, setting, log) && set_event(counter, setting, log) &&
			  set_global_enable(unit, log);

	if (!good)
		refuse(counter, "its unit's registers fault, or do not hold what is written");
}

void counter_read(struct box_counter *counter, uint64_t *value)
{
	if (!counter_is_running(counter))
		return;
	if (!register_read(counter->count, value))
		refuse(counter, "reading its counter faults");
	else if (counter->count.wide && register_is_absent(counter->count, *value))
		refuse(counter, "its box stopped answering");
}
