/*
 * `scan`: finds what the core counts, with or without a definition. microbench/scan/ measures and
 * reports. This file chooses the codes, shows progress, and keeps the journal.
 *
 * A flush for each pass would take longer than the scan, so the journal names only the code that is
 * being counted. If the machine stops there, the next run takes that code's encodings one at a
 * time, and names each. When a code is done, notes of the form "FIRST LAST OUTCOME" keep what
 * became of its encodings.
 */
#include "microbench/scan/scan.h"

#include "boot/command.h"
#include "boot/commands/journal.h"
#include "boot/firmware/console.h"
#include "lib/record.h"

#define PROGRESS_SECONDS 5

/* Each costs the user a boot. After so many in one code, the rest of it is not tried. */
#define MOST_CULPRITS 3

struct scan_line {
	bool wanted[SCAN_CODES];
	unsigned code_count; /* of those that are wanted */
	uint64_t length;
	bool restart;
	struct rules rules; /* for their shorthands, which formulas use */
};

static const struct option option_table[] = {
	{ "--length", option_number, offsetof(struct scan_line, length), 1000, 100000000 },
	{ 0 },
};

struct session {
	const struct scan_line *line;
	struct scan *scan;
	struct journal journal;
	unsigned earlier, done;	 /* codes, by the runs before and by this one */
	uint64_t started, shown; /* by the TSC */
};

static uint32_t *outcomes_of(const struct session *session, unsigned code)
{
	return &session->scan->outcomes[(size_t)code * SCAN_UMASKS];
}

/* The notes go in order, so a code is whole if its last encoding is settled. */
static bool is_done(const struct session *session, unsigned code)
{
	return outcomes_of(session, code)[SCAN_UMASKS - 1] != SCAN_PENDING;
}

static void forget_code(struct session *session, unsigned code)
{
	for (unsigned umask = 0; umask < SCAN_UMASKS; umask++)
		outcomes_of(session, code)[umask] = SCAN_PENDING;
}

static void note_code(struct session *session, unsigned code)
{
	const uint32_t *outcomes = outcomes_of(session, code);
	char note[32];

	for (unsigned first = 0, last = 0; last < SCAN_UMASKS; last++) {
		if (last + 1 < SCAN_UMASKS && outcomes[last + 1] == outcomes[first])
			continue;
		format(note, sizeof(note), "%x %x %x", code * SCAN_UMASKS + first,
		       code * SCAN_UMASKS + last, outcomes[first]);
		journal_note(&session->journal, note);
		first = last + 1;
	}
}

/* A damaged note is ignored. */
static void replay_note(struct scan *scan, struct text note)
{
	struct text from, to;
	uint64_t first, last, outcome;

	if (!text_cut(&note, ' ', &from) || !text_cut(&note, ' ', &to) ||
	    !text_digits(from, 16, &first) || !text_digits(to, 16, &last) ||
	    !text_digits(note, 16, &outcome) || last >= scan->encoding_count ||
	    outcome >= SCAN_COUNTS + scan->encoding_count)
		return;
	while (first <= last)
		scan->outcomes[first++] = outcome;
}

static bool has_pending(const struct session *session, unsigned code)
{
	for (unsigned umask = 0; umask < SCAN_UMASKS; umask++)
		if (outcomes_of(session, code)[umask] == SCAN_PENDING)
			return true;
	return false;
}

/* What is blamed has the name that code_label() or encoding_label() gave it. */
static const char *remedy(const struct journal_entry *blamed)
{
	struct text name = blamed->event;

	return text_skip(&name, "r") ? "skipping that" : "its unit masks now go one at a time";
}

static void resume(struct session *session)
{
	const struct journal *journal = &session->journal;
	const struct output *output = session->scan->runner->output;

	for (size_t i = 0; i < journal->count; i++)
		if (journal->entries[i].history == HISTORY_NONE)
			replay_note(session->scan, journal->entries[i].event);
	for (unsigned code = 0; code < session->scan->encoding_count / SCAN_UMASKS; code++) {
		if (!session->line->wanted[code] || has_pending(session, code))
			forget_code(session, code);
		else
			session->earlier++;
	}
	print(output, "Going on from an unfinished scan, which did %u codes.\n", session->earlier);
	journal_report_resumption(journal, output, "codes", session->earlier, remedy);
	scan_recall(session->scan);
}

/* The journal knows a whole code, or one encoding, only by a name. */
static struct label code_label(unsigned code)
{
	struct label label;

	format(label.text, sizeof(label.text), "code 0x%02x", code);
	return label;
}

static struct label encoding_label(unsigned encoding)
{
	struct label label;

	format(label.text, sizeof(label.text), "r%.4lx", scan_select(encoding));
	return label;
}

static bool has_hung(const struct session *session, struct label label)
{
	return journal_history(&session->journal, label.text) == HISTORY_CULPRIT;
}

static void announce(struct session *session, struct label label)
{
	struct event named = { 0 };

	format(named.name, sizeof(named.name), "%s", label.text);
	journal_starting(&session->journal, &(const struct event *){ &named }, 1);
}

static void scan_singly(struct session *session, unsigned code)
{
	struct scan *scan = session->scan;
	const unsigned first = code * SCAN_UMASKS, end = first + SCAN_UMASKS;
	unsigned culprits = 0;

	for (unsigned encoding = first; encoding < end && !scan->stopped; encoding++) {
		if (culprits == MOST_CULPRITS) {
			scan->outcomes[encoding] = SCAN_HUNG;
		} else if (has_hung(session, encoding_label(encoding))) {
			scan->outcomes[encoding] = SCAN_HUNG;
			culprits++;
		} else {
			announce(session, encoding_label(encoding));
			scan_encodings(scan, encoding, 1);
		}
	}
}

static void scan_code(struct session *session, unsigned code)
{
	struct scan *scan = session->scan;

	if (has_hung(session, code_label(code))) {
		scan_singly(session, code);
	} else {
		announce(session, code_label(code));
		scan_encodings(scan, code * SCAN_UMASKS, SCAN_UMASKS);
	}
	if (scan->stopped) {
		forget_code(session, code);
		return;
	}
	note_code(session, code);
	session->done++;
}

static void scan_codes(struct session *session)
{
	struct scan *scan = session->scan;
	const struct output *output = scan->runner->output;
	const unsigned left = session->line->code_count - session->earlier;

	print(output, "%u codes of %u unit masks, over %zu kernels. Esc stops.\n", left,
	      SCAN_UMASKS, scan->suite.count);
	for (unsigned code = 0; code < SCAN_CODES && !scan->stopped; code++) {
		if (!session->line->wanted[code] || is_done(session, code))
			continue;
		if (seconds_since(&scan->runner->cpu, session->shown) >= PROGRESS_SECONDS) {
			session->shown = tsc_read();
			print(output, "-- code 0x%02x, %u of %u done, %u classes --\n", code,
			      session->done, left, scan->class_count);
		}
		scan->stopped = console_escape_pressed();
		if (!scan->stopped)
			scan_code(session, code);
	}

	/* What follows counts only cycles, so a power cut in it is no code's fault. */
	journal_starting(&session->journal, NULL, 0);
}

static void report_totals(const struct session *session, const struct scan_totals *totals)
{
	const struct runner *runner = session->scan->runner;
	const unsigned *by = totals->encodings, codes = session->earlier + session->done;
	const unsigned skipped = by[SCAN_SKIPPED] + by[SCAN_HUNG] + by[SCAN_UNMEASURED];
	const double seconds = seconds_since(&runner->cpu, session->started);
	struct record record;
	char text[200];

	record_begin(&record, runner->output, "scan-summary");
	record_uint(&record, "cpu", runner->number);
	record_bool(&record, "finished", !session->scan->stopped);
	record_uint(&record, "codes", codes);
	record_uint(&record, "earlier", session->earlier);
	record_uint(&record, "counting", by[SCAN_COUNTS]);
	record_uint(&record, "faint", by[SCAN_FAINT]);
	record_uint(&record, "silent", by[SCAN_SILENT]);
	record_uint(&record, "refused", by[SCAN_REFUSED]);
	record_uint(&record, "skipped", skipped);
	record_uint(&record, "classes", totals->classes);
	record_uint(&record, "unnamed", totals->unnamed);
	record_uint(&record, "kernels", session->scan->suite.count);
	record_real(&record, "seconds", seconds);
	record_end(&record);

	print(runner->output, "\nScan of %u encodings on CPU %u%s, in %.0f s\n",
	      codes * SCAN_UMASKS, runner->number, runner->cpu.modelled ? " (modelled)" : "",
	      seconds);
	format(text, sizeof(text),
	       "%u count, in %u classes, of which %u have no name. %u are faint, %u silent, "
	       "%u refused by the core and %u skipped.",
	       by[SCAN_COUNTS], totals->classes, totals->unnamed, by[SCAN_FAINT], by[SCAN_SILENT],
	       by[SCAN_REFUSED], skipped);
	print_wrapped(runner->output, "", text);
	if (session->scan->stopped)
		print(runner->output,
		      "Stopped with %u codes to go. The same command goes on from here.\n",
		      session->line->code_count - codes);
}

static uint64_t key_of(const struct cpu_info *cpu, const struct scan_line *line)
{
	uint64_t key = journal_key(cpu, line->length);

	journal_mix_text(&key, text_of("scan"));
	for (unsigned code = 0; code < SCAN_CODES; code++)
		journal_mix_number(&key, line->wanted[code]);
	return key;
}

static bool execute(struct app *app, void *parsed, struct error *error)
{
	const struct scan_line *line = parsed;
	struct runner *runner = app->runner;
	struct session session = { .line = line, .started = tsc_read() };
	struct scan_totals totals;

	session.shown = session.started;
	session.scan = scan_open(runner, line->length, console_escape_pressed, error);
	if (!session.scan)
		return false;
	journal_open(&session.journal, runner->memory, key_of(&runner->cpu, line), line->restart);
	if (session.journal.count)
		resume(&session);
	scan_codes(&session);

	const bool reported = scan_report(session.scan, &line->rules, &totals, error);
	const bool out_of_memory = session.scan->out_of_memory;

	if (reported)
		report_totals(&session, &totals);
	journal_close(&session.journal, reported && !session.scan->stopped);
	scan_close(session.scan);
	return reported && (!out_of_memory || fail(error, "out of memory"));
}

static void want_codes(struct scan_line *line, uint64_t first, uint64_t last)
{
	for (uint64_t code = first; code <= last; code++) {
		line->code_count += !line->wanted[code];
		line->wanted[code] = true;
	}
}

static bool parse_codes(struct scan_line *line, struct text word, unsigned codes,
			struct error *error)
{
	struct text rest = word, from;
	const bool is_range = text_cut(&rest, '.', &from);
	uint64_t first, last;

	if (!text_number(from, &first) || (is_range && !text_skip(&rest, ".")) ||
	    !text_number(is_range ? rest : from, &last))
		return fail(
			error,
			"'%.*s' is not an event code such as 0xc4, or a range such as 0xc0..0xcf",
			TEXT_ARG(word));
	if (first > last)
		return fail(error, "the range '%.*s' runs backwards", TEXT_ARG(word));
	if (last >= codes)
		return fail(error, "'%.*s': this core's event codes end at 0x%x", TEXT_ARG(word),
			    codes - 1);
	want_codes(line, first, last);
	return true;
}

static bool parse(const struct app *app, struct args *args, void *parsed, struct error *error)
{
	const struct runner *runner = app->runner;
	struct scan_line *line = parsed;

	/* The job check may not know which CPU the job is for. */
	const unsigned codes =
		app->allow_unknown_events ? SCAN_CODES : scan_code_count(&runner->pmu.target);

	line->length = DEFAULT_SCAN_LENGTH;
	line->restart = args_take_flag(args, "--restart");
	if (!args_take_options(args, option_table, line, error) ||
	    !args_finish(args, MAX_ARGS, error))
		return false;
	for (size_t i = 0; i < args->count; i++)
		if (!parse_codes(line, args->words[i], codes, error))
			return false;
	if (!args->count)
		want_codes(line, 0, codes - 1);
	line->rules = (struct rules){ .memory = runner->memory, .uarch = runner->cpu.uarch };
	return rules_add_built_in(&line->rules, error);
}

static void release(const struct app *app, void *parsed)
{
	struct scan_line *line = parsed;

	(void)app;
	rules_free(&line->rules);
}

const struct command scan_command = {
	.name = "scan",
	.usage = "[CODE|FIRST..LAST]... [--length INSTRUCTIONS] [--restart]",
	.summary = "Try every unit mask of event codes, documented or not",
	.example = "scan 0xc4 0xd0..0xd3",
	.reach = REACH_EACH_TYPE,
	.parsed_bytes = sizeof(struct scan_line),
	.parse = parse,
	.execute = execute,
	.release = release,
};
