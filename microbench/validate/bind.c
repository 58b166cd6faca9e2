/*
 * Decides which events are measured, and which checks apply to each. The user's pattern selects
 * events. A rule is bound to each selected event that its first term matches, and the other events
 * that it names are added to the survey without getting a verdict. A rule that names an event which
 * cannot be counted here is dropped.
 */
#include <string.h>

#include "events/library.h"
#include "events/names.h"
#include "events/syntax.h"
#include "microbench/validate/validator.h"

static bool make_room(struct validator *validator)
{
	const struct memory *memory = validator->runner->memory;
	const size_t room = 2 * validator->event_room + 256;

	if (validator->event_count < validator->event_room)
		return true;

	struct tested_event **larger = memory->alloc(room * sizeof(*larger));

	if (!larger)
		return false;
	if (validator->events)
		memcpy(larger, validator->events, validator->event_count * sizeof(*larger));
	memory->free(validator->events);
	validator->events = larger;
	validator->event_room = room;
	return true;
}

static enum history history_of(const struct validator *validator, const char *name)
{
	return validator->validation->history(validator->validation->context, name);
}

static void look_up(const struct validator *validator, struct tested_event *tested,
		    struct text name)
{
	const struct event_target *target = &validator->runner->pmu.target;
	struct error error;

	if (!names_find(target, name, &tested->definition))
		tested->definition = (struct definition){ 0 };
	if (!event_parse(target, name, &tested->event, &error)) {
		tested->event = (struct event){ 0 };
		format(tested->parse_error, sizeof(tested->parse_error), "%s", error.message);
		tested->skip_reason = tested->parse_error;
	}
	format(tested->event.name, sizeof(tested->event.name), "%.*s", TEXT_ARG(name));
}

/* Sets the skip_reason if the event cannot be counted here. */
static void check_obstacles(const struct validator *validator, struct tested_event *tested)
{
	tested->name = text_of(tested->event.name);
	tested->history = history_of(validator, tested->event.name);
	if (tested->history == HISTORY_CULPRIT)
		tested->skip_reason = "the machine stopped while it was being counted";
	if (validator->suite.uncore && tested->event.uncore.unit && !tested->event.uncore.msr_line)
		return;
	if (!tested->skip_reason && !pmu_can_count(&validator->runner->pmu, &tested->event))
		pmu_obstacle(&validator->runner->pmu, &tested->event, &tested->skip_reason);
}

/* Done before binding and scheduling, so that a refused event takes part in neither. */
static void check_refusal(struct validator *validator, struct tested_event *tested)
{
	tested->refused = !tested->skip_reason && validator->suite.count &&
			  suite_refuses(&validator->suite, &tested->event);
	if (tested->refused)
		tested->skip_reason = validator->runner->cpu.modelled
					      ? "the model lacks this event"
					      : "the core refuses its encoding";
}

/* Adds the event called @name, which is looked up unless it has been @parsed. */
static struct tested_event *add_tested_event(struct validator *validator, struct text name,
					     const struct event *parsed)
{
	const size_t bytes = tested_bytes(validator);
	struct tested_event *tested =
		make_room(validator) ? validator->runner->memory->alloc(bytes) : NULL;

	if (!tested) {
		validator->out_of_memory = true;
		return NULL;
	}
	if (parsed)
		tested->event = *parsed;
	else
		look_up(validator, tested, name);
	tested->event.group = 0; /* its partners may not be its neighbours here */
	check_obstacles(validator, tested);
	check_refusal(validator, tested);
	return validator->events[validator->event_count++] = tested;
}

bool validation_selects(struct text patterns, struct text name)
{
	for (bool more = true; more;) {
		struct text pattern;

		more = text_cut(&patterns, ' ', &pattern);
		if (text_matches(pattern, name))
			return true;
	}
	return false;
}

/* Among the loaded events if there are any, else the built-in ones. False past the last. */
static bool next_selected(const struct event_target *target, const struct validation *validation,
			  struct name_cursor *cursor, struct definition *definition)
{
	const bool loaded = library_at(target->library, 0);

	while ((!loaded || library_at(target->library, cursor->loaded)) &&
	       names_next(target, cursor, definition))
		if ((definition->unit != NULL) == validation->uncore &&
		    validation_selects(validation->pattern, text_of(definition->name)))
			return true;
	return false;
}

bool validation_has_events(const struct event_target *target, const struct validation *validation)
{
	struct name_cursor cursor = { 0 };
	struct definition definition;

	while (next_selected(target, validation, &cursor, &definition))
		if (!validation->only.length || validation_lists(validation->only, definition.name))
			return true;
	return false;
}

static void add_selected_events(struct validator *validator)
{
	const struct validation *validation = validator->validation;
	struct name_cursor cursor = { 0 };
	struct definition definition;

	while (next_selected(&validator->runner->pmu.target, validation, &cursor, &definition)) {
		if (validation->has_verdict(validation->context, definition.name))
			continue;

		struct tested_event *tested =
			add_tested_event(validator, text_of(definition.name), NULL);

		if (tested)
			tested->selected = tested->needed = true;
	}
	validator->selected_count = validator->event_count;
}

static struct tested_event *find_or_add(struct validator *validator, struct text name,
					const struct event *parsed)
{
	for (size_t i = 0; i < validator->event_count; i++)
		if (name.length == validator->events[i]->name.length &&
		    text_is(name, validator->events[i]->event.name))
			return validator->events[i];
	return add_tested_event(validator, name, parsed);
}

struct tested_event *validator_add_event(struct validator *validator, const struct event *event)
{
	return find_or_add(validator, text_of(event->name), event);
}

struct tested_event *validator_find_event(struct validator *validator, struct text names)
{
	for (struct text name; names.length;) {
		text_cut(&names, '|', &name);

		struct tested_event *tested = find_or_add(validator, name, NULL);

		if (tested && !tested->skip_reason)
			return tested;
	}
	return NULL;
}

/* The next selected event, from @index on, that @glob matches; or NULL. */
static struct tested_event *next_match(const struct validator *validator, struct text glob,
				       size_t *index)
{
	/* For speed: every rule is tried on every event, and the first letter rules out most. */
	const bool any_start = !glob.length || *glob.at == '*' || *glob.at == '?';

	for (size_t i = *index; i < validator->selected_count; i++) {
		struct tested_event *tested = validator->events[i];

		if ((any_start || same_letter(*glob.at, *tested->event.name)) &&
		    text_glob(glob, tested->name)) {
			*index = i + 1;
			return tested;
		}
	}
	return NULL;
}

static void attach_check(struct validator *validator, struct tested_event *tested,
			 const struct check *check)
{
	struct event_check *entry = validator->runner->memory->alloc(sizeof(*entry));
	struct event_check **link = &tested->checks;

	validator->out_of_memory |= !entry;
	while (*link)
		link = &(*link)->next;
	if (entry)
		*(*link = entry) = (struct event_check){ .check = check };
}

/* An identity can count against any of its events; another rule only against its first. */
static void add_check(struct validator *validator, const struct rule *rule,
		      struct tested_event *first)
{
	const struct check *last = validator->checks;
	const unsigned blamable = rule->basis == BASIS_IDENTITY ? rule->term_count : 1;
	struct check bound = { .next = validator->checks, .rule = rule, .events = { first } };

	for (unsigned i = 1; i < rule->term_count; i++)
		if (rule->terms[i].kind == TERM_EVENT &&
		    !(bound.events[i] = validator_find_event(validator, rule->terms[i].names)))
			return;

	struct check *check = validator->runner->memory->alloc(sizeof(*check));

	validator->out_of_memory |= !check;
	if (!check)
		return;
	/* The checks of one rule cover the same kernels, and matching the globs is slow. */
	if (last && last->rule == rule)
		memcpy(bound.covers, last->covers, sizeof(bound.covers));
	else
		for (size_t k = 0; k < validator->suite.count; k++)
			bound.covers[k] =
				rule_covers(rule, validator->suite.kernels[k].kernel->name);
	*(validator->checks = check) = bound;
	for (unsigned i = 0; i < rule->term_count; i++) {
		if (!check->events[i])
			continue;
		check->events[i]->needed = true;
		if (i < blamable)
			attach_check(validator, check->events[i], check);
	}
}

static bool later_term_selected(const struct validator *validator, const struct rule *rule)
{
	for (unsigned i = 1; i < rule->term_count; i++) {
		struct text names = rule->terms[i].names, name;

		while (rule->terms[i].kind == TERM_EVENT && names.length) {
			text_cut(&names, '|', &name);
			if (next_match(validator, name, &(size_t){ 0 }))
				return true;
		}
	}
	return false;
}

static void bind_rule(struct validator *validator, const struct rule *rule)
{
	struct tested_event *first;
	bool bound = false;

	for (struct text globs = rule->terms[0].names, glob; globs.length;) {
		text_cut(&globs, '|', &glob);
		for (size_t i = 0; (first = next_match(validator, glob, &i));) {
			if (first->skip_reason || first->last_rule == rule)
				continue;
			first->last_rule = rule;
			add_check(validator, rule, first);
			bound = true;
		}
	}
	/* An identity also applies when only one of its later events is selected. */
	if (!bound && rule->basis == BASIS_IDENTITY && later_term_selected(validator, rule) &&
	    (first = validator_find_event(validator, rule->terms[0].names)))
		add_check(validator, rule, first);
}

bool validation_lists(struct text names, const char *name)
{
	for (struct text listed; names.length;) {
		text_cut(&names, ',', &listed);
		if (same_event_name(name, listed))
			return true;
	}
	return false;
}

static void need_partners(const struct tested_event *tested)
{
	for (const struct event_check *link = tested->checks; link; link = link->next)
		for (unsigned i = 0; i < link->check->rule->term_count; i++)
			if (link->check->events[i])
				link->check->events[i]->needed = true;
}

/*
 * Narrows the survey to what ready_to_judge() asks for the listed events. The rules stay bound to
 * all that the pattern selects, so the verdicts are those of a whole run.
 */
static void keep_only(struct validator *validator, struct text names)
{
	for (size_t i = 0; i < validator->event_count; i++) {
		struct tested_event *tested = validator->events[i];

		tested->needed = tested->selected && validation_lists(names, tested->event.name);
		tested->judged = !tested->needed;
	}
	for (size_t i = 0; i < validator->selected_count; i++) {
		const struct tested_event *tested = validator->events[i];

		if (tested->judged)
			continue;
		need_partners(tested);
		for (const struct event_check *link = tested->checks; link; link = link->next)
			for (unsigned term = 0; term < link->check->rule->term_count; term++)
				if (link->check->events[term])
					need_partners(link->check->events[term]);
	}
}

bool validator_bind(struct validator *validator)
{
	add_selected_events(validator);
	validator->cycles = validator_find_event(validator, text_of("cycles"));
	validator->instructions = validator_find_event(validator, text_of("instructions"));
	for (const struct rule *rule = validator->validation->rules->first; rule; rule = rule->next)
		bind_rule(validator, rule);
	if (validator->validation->only.length)
		keep_only(validator, validator->validation->only);
	if (validator->cycles)
		validator->cycles->needed = true;
	return !validator->out_of_memory;
}

void validator_release(struct validator *validator)
{
	const struct memory *memory = validator->runner->memory;

	for (struct check *next; validator->checks; validator->checks = next) {
		next = validator->checks->next;
		memory->free(validator->checks);
	}
	for (size_t i = 0; i < validator->event_count; i++) {
		struct tested_event *tested = validator->events[i];

		for (struct event_check *next; tested->checks; tested->checks = next) {
			next = tested->checks->next;
			memory->free(tested->checks);
		}
		memory->free(tested);
	}
	memory->free(validator->events);
	memory->free(validator->fitter);
}
