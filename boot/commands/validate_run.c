/*
 * One run of `validate`. microbench/validate/ measures and judges, and calls back here before each
 * pass and with each verdict. Both go into the journal, from which a run resumes after a hang or a
 * power cut.
 */
#include "boot/commands/validate_run.h"

#include "boot/commands/journal.h"
#include "boot/commands/validate_tally.h"
#include "boot/firmware/console.h"
#include "events/library.h"
#include "microbench/cpus/machine.h"
#include "microbench/measure/job_summary.h"
#include "microbench/validate/verdict_report.h"

/* The default of version 0.1.0, whose unfinished runs may still be on a stick. */
#define FORMER_LENGTH 17000

struct session {
	struct runner *runner;
	const struct textfile *user_rules;
	struct journal journal;
	struct tally tally;
	uint64_t started; /* by the TSC */
};

static bool has_verdict(void *context, const char *event)
{
	return journal_has_verdict(&((struct session *)context)->journal, event);
}

static enum history history(void *context, const char *event)
{
	return journal_history(&((struct session *)context)->journal, event);
}

/* What `pmuboot judge` needs in order to bind the rules as this run does. */
static void describe(void *context, struct record *record)
{
	const struct session *session = context;
	const struct journal *journal = &session->journal;
	const struct textfile *rules = session->user_rules;

	record_bool(record, "boot_cpu", session->runner == session->runner->machine->boot);
	if (rules->length)
		record_text(record, "rules", (struct text){ rules->bytes, rules->length });
	for (enum history kind = HISTORY_JUDGED; journal->count && kind <= HISTORY_CULPRIT;
	     kind++) {
		record_begin_array(record, history_name(kind));
		for (size_t i = 0; i < journal->count; i++)
			if (journal->entries[i].history == kind)
				record_text(record, NULL, journal->entries[i].event);
		record_end_array(record);
	}
}

static bool starting(void *context, const struct validation_progress *progress,
		     const struct event *const *events, size_t count)
{
	struct session *session = context;

	if (console_escape_pressed())
		return false;
	journal_starting(&session->journal, events, count);
	tally_show_progress(&session->tally, session->runner, progress);
	return true;
}

static void report_verdict(void *context, const struct verdict *given)
{
	struct session *session = context;
	const struct runner *runner = session->runner;
	struct verdict placed = *given;
	const struct verdict *verdict = &placed;

	if (runner != runner->machine->boot)
		verdict_name_cpu(&placed, runner->number);
	verdict_record(runner, verdict);
	journal_verdict(&session->journal, verdict);
	verdict_print(runner->output, verdict);
	job_summary.verdicts[verdict->kind]++;
	tally_add(&session->tally, verdict->kind, text_of(verdict_subject(verdict)));
	session->tally.with_rules += verdict->checks > 0;
	session->tally.refused += verdict->refused;
}

static const char *remedy(const struct journal_entry *blamed)
{
	return blamed->history == HISTORY_CULPRIT ? "skipping that" : "that comes last, alone";
}

static void report_resumption(struct session *session, bool in_summary)
{
	const struct journal *journal = &session->journal;
	const struct output *output = session->runner->output;

	for (size_t i = 0; i < journal->count; i++) {
		if (journal->entries[i].history != HISTORY_JUDGED)
			continue;
		tally_add(&session->tally, journal->entries[i].verdict, journal->entries[i].event);
		session->tally.earlier++;
		if (!in_summary)
			job_summary.verdicts[journal->entries[i].verdict]++;
	}
	print(output, "Going on from an unfinished run, which gave %zu verdicts.\n",
	      session->tally.earlier);
	journal_report_resumption(journal, output, "verdicts", session->tally.earlier, remedy);
}

/* Event files and rules get edited, and a run must not resume from verdicts on other ones. */
static uint64_t key_of(const struct runner *runner, const struct validation *validation,
		       uint64_t length, struct text own_rules)
{
	const struct library *library = runner->pmu.target.library;
	const struct definition *definition;
	const struct metric *metric;
	uint64_t key = journal_key(&runner->cpu, length);

	journal_mix_text(&key, validation->pattern);
	journal_mix_text(&key, validation->only);
	journal_mix_text(&key, own_rules);
	if (validation->uncore)
		journal_mix_text(&key, text_of("uncore"));
	for (size_t i = 0; (definition = library_at(library, i)); i++) {
		journal_mix_text(&key, text_of(definition->name));
		journal_mix_number(&key, definition->encodings[0].select);
		journal_mix_number(&key, definition->extra);
		journal_mix_number(&key, definition->counters);
		if (validation->uncore)
			journal_mix_number(&key, definition->filter);
	}
	for (size_t i = 0; validation->metrics && (metric = library_metric_at(library, i)); i++) {
		journal_mix_text(&key, text_of(metric->name));
		journal_mix_text(&key, text_of(metric->formula));
	}
	return key;
}

/*
 * Sets the length, and returns the journal's key. A run that an earlier version left unfinished
 * goes on under its own key, and at its own length, so that `judge` can join the two parts.
 */
static uint64_t choose_run(const struct runner *runner, struct validation *validation,
			   const struct validate_options *options)
{
	const struct text rules = { options->user_rules.bytes, options->user_rules.length };
	const uint64_t usual = validation->metrics || validation->uncore
				       ? LONG_VALIDATION_LENGTH
				       : DEFAULT_VALIDATION_LENGTH;
	const uint64_t length = options->length ?: usual, former = options->length ?: FORMER_LENGTH;
	const uint64_t former_key = key_of(runner, validation, former, rules);
	const uint64_t keys[] = {
		key_of(runner, validation, length, rules), former_key,
		random_next(&(struct random){ former_key }), /* 0.1.0 ended its hash so */
	};
	const uint64_t unfinished = journal_find_unfinished(runner->memory, keys, ARRAY_SIZE(keys));
	const unsigned chosen = unfinished && !options->restart ? next_bit(unfinished, 0) : 0;

	/* Otherwise the next run would go on from one that --restart was meant to forget. */
	for_each_bit(i, options->restart ? unfinished : 0) {
		struct journal forgotten;

		journal_open(&forgotten, runner->memory, keys[i], true);
		journal_close(&forgotten, true);
	}
	validation->length = chosen ? former : length;
	return keys[chosen];
}

static bool fail_for_no_match(const struct runner *runner, const struct validation *validation,
			      struct error *error)
{
	const struct text asked = validation->only.length ? validation->only : validation->pattern;

	if (validation->metrics)
		return fail(
			error,
			"no top-down node or other percentage matches '%.*s'; see 'list metrics'",
			TEXT_ARG(asked));
	error_set(error, "no vendor's %sevent matches '%.*s'; 'load' a file, or see 'list events'",
		  validation->uncore ? "uncore " : "", TEXT_ARG(asked));

	struct validation of_uncore = *validation;

	of_uncore.uncore = true;
	if (library_at(runner->pmu.target.library, 0) &&
	    validation_has_events(&runner->pmu.target, &of_uncore))
		error_append(error, "; uncore events take --uncore");
	if (library_metric_at(runner->pmu.target.library, 0))
		error_append(error, "; metrics take --metrics");
	return false;
}

bool validate_run(struct runner *runner, struct validation *validation,
		  const struct validate_options *options, bool *finished, struct error *error)
{
	const struct textfile *own = &options->user_rules;
	struct session session = { .runner = runner, .user_rules = own, .started = tsc_read() };
	const uint64_t key = choose_run(runner, validation, options);
	struct validation_progress progress;

	journal_open(&session.journal, runner->memory, key, options->restart);
	if (session.journal.count)
		report_resumption(&session, job_summary_has_validation(key));
	validation->context = &session;
	validation->has_verdict = has_verdict;
	validation->history = history;
	validation->starting = starting;
	validation->describe = describe;
	validation->verdict = report_verdict;
	validation->memory_is_local = validation->uncore && machine_memory_is_local(runner);
	session.tally.validation = validation;

	const bool ran = validate(runner, validation, &progress, error);

	*finished = ran && progress.judged == progress.events;
	journal_close(&session.journal, *finished);
	job_summary_end_validation(key, (unsigned)(progress.events - progress.judged));
	if (ran && !progress.events && !session.tally.earlier)
		return fail_for_no_match(runner, validation, error);
	if (ran)
		tally_report(&session.tally, runner, &progress,
			     seconds_since(&runner->cpu, session.started));
	return ran;
}
