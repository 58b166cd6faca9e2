/*
 * The journal of `validate` and `scan`, in validate.log. An event can hang the machine, so the
 * events are logged before they are counted, and the next boot knows which to retry alone or skip.
 *
 * Each line is "KEY WORD" or "KEY WORD EVENT":
 *
 *	idle		nothing is being counted
 *	counting	EVENT is, beside any others since the last "idle"
 *	refuted, ...	EVENT has this verdict
 *	doubtful	EVENT was among several when the machine stopped
 *	culprit		EVENT was alone when the machine stopped
 *	note		`scan` has found what stands in place of EVENT
 *	results		verdicts go to the file that stands in place of EVENT, if one does
 *	end		everything so far under this key is void
 *	torn		what stands before KEY on this line was never finished
 */
#include "boot/commands/journal.h"

#include "boot/results.h"
#include "lib/record.h"

#define PATH	  "validate.log"
#define MAX_BYTES (64 * MIB)

static void warn(const struct error *cause, const char *effect)
{
	print_wrapped(&boot_output, "warning: ", cause->message);
	print_wrapped(&boot_output, "         ", effect);
}

/* The file now ends as if the machine had stopped here, which the next run would believe. */
static void give_up(struct journal *journal, struct error *cause)
{
	file_close(journal->file);
	journal->file = NULL;
	error_prefix(cause, "cannot write " PATH ": ");
	warn(cause, "This validation goes on, but give the next one --restart.");
}

static void write_line(struct journal *journal, const char *word, struct text event)
{
	char line[EVENT_NAME_BYTES + 64];
	const size_t length =
		format(line, sizeof(line), "%s %s %.*s\n", journal->key, word, TEXT_ARG(event));
	struct error error;

	if (journal->file && !file_write(journal->file, line, length, &error))
		give_up(journal, &error);
}

static void flush(struct journal *journal)
{
	struct error error;

	if (journal->file && !file_flush(journal->file, &error))
		give_up(journal, &error);
}

static void add_entry(struct journal *journal, struct text event, enum history history,
		      enum verdict_kind verdict)
{
	journal->entries[journal->count++] = (struct journal_entry){ event, history, verdict };
}

/* The events being counted stay at the end of the entries, until a later line drops them. */
static void replay_line(struct journal *journal, struct text word, struct text event)
{
	if (text_is(word, "counting")) {
		add_entry(journal, event, HISTORY_DOUBTFUL, 0);
		return;
	}
	if (text_is(word, "results") || text_is(word, "end"))
		journal->results = event;
	journal->count = text_is(word, "end") ? 0 : journal->first_blamed;
	if (text_is(word, "note"))
		add_entry(journal, event, HISTORY_NONE, 0);
	if (text_is(word, "doubtful"))
		add_entry(journal, event, HISTORY_DOUBTFUL, 0);
	if (text_is(word, "culprit"))
		add_entry(journal, event, HISTORY_CULPRIT, 0);
	for (enum verdict_kind kind = 0; kind < VERDICT_KINDS; kind++)
		if (text_is(word, verdict_name(kind)))
			add_entry(journal, event, HISTORY_JUDGED, kind);
	journal->first_blamed = journal->count;
}

/* Returns whether the last line is whole. One that a power cut left unfinished is ignored. */
static bool replay(struct journal *journal, struct text rest)
{
	struct text line = { 0 }, key, word;
	size_t lines = 2; /* with room for recover_verdict() */

	for (size_t i = 0; i < rest.length; i++)
		lines += rest.at[i] == '\n';
	journal->entries = journal->memory->alloc(lines * sizeof(*journal->entries));
	while (text_cut(&rest, '\n', &line)) {
		if (text_glob(text_of("* torn "), line))
			continue;
		text_cut(&line, ' ', &key);
		text_cut(&line, ' ', &word);
		if (journal->entries && text_is(key, journal->key))
			replay_line(journal, word, line);
	}
	return !line.length;
}

static struct text last_whole_line(struct text rest)
{
	struct text last = { 0 };

	for (struct text line; text_cut(&rest, '\n', &line);)
		last = line;
	return last;
}

/* A verdict reaches the results before the journal. One that a power cut caught between is kept. */
static void recover_verdict(struct journal *journal)
{
	struct error unused;
	struct text event, word;
	size_t size = 0;

	if (!journal->results.length)
		return;
	journal->records = firmware_files.read(journal->results, MAX_BYTES, &size, &unused);

	struct text line =
		last_whole_line((struct text){ journal->records, journal->records ? size : 0 });
	char name[EVENT_NAME_BYTES];

	if (!text_skip(&line, "{\"type\":\"verdict\",\"event\":\"") ||
	    !text_cut(&line, '"', &event) || !text_skip(&line, ",\"verdict\":\"") ||
	    !text_cut(&line, '"', &word))
		return;
	format(name, sizeof(name), "%.*s", TEXT_ARG(event));
	for (enum verdict_kind kind = 0; kind < VERDICT_KINDS; kind++) {
		if (!text_is(word, verdict_name(kind)) || journal_has_verdict(journal, name))
			continue;
		replay_line(journal, word, event);
		write_line(journal, verdict_name(kind), event);
	}
}

static void open_file(struct journal *journal)
{
	struct error error;
	size_t size = 0;
	bool found;

	if (volume_look_for(text_of(PATH), &found, &error) && found)
		journal->text = firmware_files.read(text_of(PATH), MAX_BYTES, &size, &error);
	if (found && !journal->text)
		warn(&error, "This validation starts from the beginning.");

	const bool whole = !journal->text || replay(journal, (struct text){ journal->text, size });

	/* A volume that takes no results has had its warning. */
	journal->file = volume_append(text_of(PATH), &error);
	if (!journal->file && results_path())
		warn(&error, "If this validation stops, it cannot go on from there.");
	if (!whole)
		write_line(journal, "torn", text_of(""));
}

void journal_mix_number(uint64_t *key, uint64_t number)
{
	*key = random_next(&(struct random){ *key }) ^ number;
}

void journal_mix_text(uint64_t *key, struct text text)
{
	for (size_t i = 0; i < text.length; i++)
		journal_mix_number(key, (uint8_t)text.at[i]);
}

uint64_t journal_key(const struct cpu_info *cpu, uint64_t length)
{
	uint64_t key = 0;
	char machine[128];

	format(machine, sizeof(machine), "%s %x %x %x %x %lu ", cpu->brand, cpu->model,
	       cpu->stepping, cpu->microcode, cpu->native_model, length);
	journal_mix_text(&key, text_of(machine));
	journal_mix_number(&key, cpu->core_type);
	return key;
}

static struct journal journal_for(const struct memory *memory, uint64_t key)
{
	struct journal journal = { .memory = memory };

	format(journal.key, sizeof(journal.key), "%016lx", key);
	return journal;
}

/* If the file cannot be read, journal_open() gives the warning. */
uint64_t journal_find_unfinished(const struct memory *memory, const uint64_t *keys, size_t count)
{
	struct error unused;
	size_t size = 0;
	char *text = firmware_files.read(text_of(PATH), MAX_BYTES, &size, &unused);
	uint64_t found = 0;

	for (size_t i = 0; text && i < count; i++) {
		struct journal journal = journal_for(memory, keys[i]);

		replay(&journal, (struct text){ text, size });
		found |= journal.count ? BIT(i) : 0;
		memory->free(journal.entries);
	}
	memory->free(text);
	return found;
}

void journal_open(struct journal *journal, const struct memory *memory, uint64_t key, bool restart)
{
	*journal = journal_for(memory, key);
	open_file(journal);
	if (restart) {
		write_line(journal, "end", text_of(""));
		journal->count = journal->first_blamed = 0;
	} else {
		recover_verdict(journal);
	}
	for (size_t i = journal->first_blamed; i < journal->count; i++) {
		const bool alone = journal->count - journal->first_blamed == 1;

		if (alone)
			journal->entries[i].history = HISTORY_CULPRIT;
		write_line(journal, alone ? "culprit" : "doubtful", journal->entries[i].event);
	}
	write_line(journal, "results", text_of(results_path() ?: ""));
	flush(journal);
}

void journal_report_resumption(const struct journal *journal, const struct output *output,
			       const char *unit, size_t done,
			       const char *(*remedy)(const struct journal_entry *blamed))
{
	struct record record;

	record_begin(&record, output, "resume");
	record_uint(&record, unit, done);
	record_begin_array(&record, "stopped_at");
	for (size_t i = journal->first_blamed; i < journal->count; i++) {
		char name[EVENT_NAME_BYTES];

		format(name, sizeof(name), "%.*s", TEXT_ARG(journal->entries[i].event));
		record_string(&record, NULL, name);
		print(output, "It stopped while counting %s; %s.\n", name,
		      remedy(&journal->entries[i]));
	}
	record_end_array(&record);
	record_end(&record);
}

enum history journal_history(const struct journal *journal, const char *event)
{
	enum history history = HISTORY_NONE;

	/* An event that hung the machine stays barred after its verdict, even in others' rules. */
	for (size_t i = 0; i < journal->count; i++)
		if (journal->entries[i].history > history &&
		    text_is(journal->entries[i].event, event))
			history = journal->entries[i].history;
	return history;
}

bool journal_has_verdict(const struct journal *journal, const char *event)
{
	for (size_t i = 0; i < journal->count; i++)
		if (journal->entries[i].history == HISTORY_JUDGED &&
		    text_is(journal->entries[i].event, event))
			return true;
	return false;
}

void journal_starting(struct journal *journal, const struct event *const *events, size_t count)
{
	write_line(journal, "idle", text_of(""));
	for (size_t i = 0; i < count; i++)
		write_line(journal, "counting", text_of(events[i]->name));
	flush(journal);
}

void journal_verdict(struct journal *journal, const struct verdict *verdict)
{
	write_line(journal, verdict_name(verdict->kind), text_of(verdict_subject(verdict)));
	flush(journal);
}

void journal_note(struct journal *journal, const char *text)
{
	write_line(journal, "note", text_of(text));
}

void journal_close(struct journal *journal, bool finished)
{
	write_line(journal, finished ? "end" : "results", text_of(""));
	flush(journal);
	if (journal->file)
		file_close(journal->file);
	journal->memory->free(journal->entries);
	journal->memory->free(journal->text);
	journal->memory->free(journal->records);
}
