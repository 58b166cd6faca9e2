/*
 * `validate`: gives a verdict on each event definition, or on each metric. This file reads the line
 * and the user's rules, and decides which runs they ask for. validate_run.c carries out each one.
 */
#include "boot/command.h"
#include "boot/commands/validate_run.h"
#include "boot/commands/validate_tally.h"
#include "events/library.h"
#include "events/names.h"

#define USER_RULES	"pmuboot.rules"
#define MAX_RULES_BYTES (4 * MIB)
#define PATTERN_BYTES	1024

struct validate_line {
	char patterns[PATTERN_BYTES]; /* with spaces between them */
	struct text only;
	bool metrics, uncore;
	struct rules rules; /* they point into run.user_rules */
	struct validate_options run;
};

static bool option_names(const struct option *option, struct text value, void *field,
			 struct error *error)
{
	struct text *names = field;

	if (names->length)
		return fail(error, "give %s once, with commas between the names", option->name);
	*names = value;
	return list_check(value, error);
}

static const struct option option_table[] = {
	{ "--length", option_number, offsetof(struct validate_line, run.length), 100, 100000000 },
	{ "--only", option_names, offsetof(struct validate_line, only), 0, 0 },
	{ 0 },
};

static bool read_rules(const struct runner *runner, struct validate_line *line, struct error *error)
{
	struct textfile *file = &line->run.user_rules;

	line->rules = (struct rules){ .memory = runner->memory,
				      .uarch = runner->cpu.uarch,
				      .cpu = &runner->cpu };
	if (!rules_add_built_in(&line->rules, error) || !rules_add_uncore(&line->rules, error))
		return false;
	if (runner->files->kind(text_of(USER_RULES)) == FILE_MISSING)
		return true;
	return textfile_read(runner->files, runner->memory, text_of(USER_RULES), MAX_RULES_BYTES,
			     file, error) &&
	       rules_add(&line->rules, USER_RULES, (struct text){ file->bytes, file->length },
			 error);
}

static bool parse(const struct app *app, struct args *args, void *parsed, struct error *error)
{
	struct validate_line *line = parsed;

	line->run.restart = args_take_flag(args, "--restart");
	line->metrics = args_take_flag(args, "--metrics");
	line->uncore = args_take_flag(args, "--uncore");
	if (line->metrics && line->uncore)
		return fail(error, "--uncore is for events, and does not go with --metrics");
	if (!args_take_options(args, option_table, line, error) ||
	    !args_finish(args, MAX_ARGS, error))
		return false;
	for (size_t i = 0; i < args->count; i++) {
		if (text_of(line->patterns).length + args->words[i].length + 2 >
		    sizeof(line->patterns))
			return fail(error,
				    "the patterns are too long; --only takes a list of names");
		format_append(line->patterns, sizeof(line->patterns), "%s%.*s", i ? " " : "",
			      TEXT_ARG(args->words[i]));
	}
	return line->metrics || read_rules(app->runner, line, error);
}

/* A misspelt name would go unnoticed in a long list. It may be of another core type, though. */
static void warn_of_unknown(const struct runner *runner, const struct validation *validation)
{
	const struct event_target *target = &runner->pmu.target;
	struct definition unused;

	for (struct text names = validation->only, name; names.length;) {
		text_cut(&names, ',', &name);

		const bool known = validation->metrics
					   ? library_find_metric(target->library, name) != NULL
					   : names_find(target, name, &unused);

		if (!known || !validation_selects(validation->pattern, name))
			print(runner->output,
			      "warning: --only: '%.*s' is not among the %s of CPU %u\n",
			      TEXT_ARG(name), validation_subjects(validation), runner->number);
	}
}

static bool has_metrics(const struct machine *machine)
{
	for (unsigned i = 0; i < machine->type_count; i++)
		if (library_metric_at(machine->types[i].library, 0))
			return true;
	return false;
}

/* A busy sibling takes slots that the rules expect a kernel to fill or to leave empty. */
static bool can_validate_metrics(const struct runner *runner, struct error *error)
{
	const struct runner *boot = runner->machine->boot;

	if (!has_metrics(runner->machine))
		return fail(error, "no metrics are loaded; 'load' a file that has some");
	if (runner != boot && cpus_relation(&runner->cpu, &boot->cpu) == CPUS_SIBLINGS)
		return fail(error,
			    "CPU %u shares its core with the boot CPU, which is never idle; "
			    "validate metrics on another",
			    runner->number);
	return true;
}

/*
 * Copies to @named the patterns that name uncore events: those that spell out how a name begins.
 * So a pattern for core events touches no device by chance.
 */
static void find_uncore_patterns(const struct runner *runner, const struct validation *validation,
				 char named[PATTERN_BYTES])
{
	*named = '\0';
	for (struct text rest = validation->pattern, pattern; rest.length;) {
		char start[PATTERN_BYTES + 1];

		text_cut(&rest, ' ', &pattern);
		if (!pattern.length || *pattern.at == '*' || *pattern.at == '?')
			continue;
		format(start, sizeof(start), "%.*s*", TEXT_ARG(pattern));
		if (validation_has_events(
			    &runner->pmu.target,
			    &(struct validation){ .pattern = text_of(start), .uncore = true }))
			format_append(named, PATTERN_BYTES, "%s%.*s", *named ? " " : "",
				      TEXT_ARG(pattern));
	}
}

/* The core's events and the uncore's have different kernels, so each kind has a run of its own. */
static bool validate_each_kind(struct runner *runner, struct validation *validation,
			       const struct validate_line *line, struct error *error)
{
	const struct event_target *target = &runner->pmu.target;
	struct validation of_uncore = *validation;
	char named[PATTERN_BYTES] = "";
	bool finished = true;

	if (!line->uncore && !line->metrics)
		find_uncore_patterns(runner, validation, named);
	of_uncore.pattern = text_of(named);
	of_uncore.uncore = true;
	if (!*named || !validation_has_events(target, &of_uncore))
		return validate_run(runner, validation, &line->run, &finished, error);
	if (validation_has_events(target, validation) &&
	    !validate_run(runner, validation, &line->run, &finished, error))
		return false;
	return !finished || validate_run(runner, &of_uncore, &line->run, &finished, error);
}

static bool execute(struct app *app, void *parsed, struct error *error)
{
	struct validate_line *line = parsed;
	struct validation validation = {
		.pattern = text_of(*line->patterns ? line->patterns : "*"),
		.only = line->only,
		.metrics = line->metrics,
		.uncore = line->uncore,
		.rules = &line->rules,
	};

	if (line->metrics && !can_validate_metrics(app->runner, error))
		return false;
	/* Intel has metrics for only one of a hybrid part's types of core. */
	if (line->metrics && !library_metric_at(app->runner->pmu.target.library, 0)) {
		print(app->output, "No metrics are loaded for CPU %u.\n", app->runner->number);
		return true;
	}
	warn_of_unknown(app->runner, &validation);
	return validate_each_kind(app->runner, &validation, line, error);
}

static void release(const struct app *app, void *parsed)
{
	struct validate_line *line = parsed;

	rules_free(&line->rules);
	app->runner->memory->free(line->run.user_rules.bytes);
}

const struct command validate_command = {
	.name = "validate",
	.usage = "[PATTERN...] [--metrics|--uncore] [--only NAME,...] [--length INSTRUCTIONS] "
		 "[--restart]",
	.summary = "Give a verdict on each event definition, loaded or else built in",
	.example = "validate BR_*",
	.reach = REACH_EACH_TYPE,
	.parsed_bytes = sizeof(struct validate_line),
	.parse = parse,
	.execute = execute,
	.release = release,
};
