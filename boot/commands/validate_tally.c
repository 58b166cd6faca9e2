/*
 * The progress and the summary of a run of `validate`. Hundreds of verdicts scroll past, so the
 * summary names the failed events again, and fits one screen.
 */
#include "boot/commands/validate_tally.h"

#include "microbench/validate/verdict_report.h"

#define PROGRESS_SECONDS 5

const char *validation_subjects(const struct validation *validation)
{
	return validation->metrics ? "metrics" : validation->uncore ? "uncore events" : "events";
}

void tally_add(struct tally *tally, enum verdict_kind kind, struct text event)
{
	if (kind <= VERDICT_SUSPECT && tally->counts[kind] < TALLY_NAMES)
		format(tally->names[kind][tally->counts[kind]], OUTPUT_COLUMNS, "%.*s",
		       TEXT_ARG(event));
	tally->counts[kind]++;
}

void tally_show_progress(struct tally *tally, const struct runner *runner,
			 const struct validation_progress *progress)
{
	const struct output *output = runner->output;
	const struct cpu_info *cpu = &runner->cpu;

	if (!tally->surveying_since) {
		tally->surveying_since = tally->shown = tsc_read();
		print(output, "%zu %s, %u passes over %zu kernels. Esc stops.\n", progress->events,
		      validation_subjects(tally->validation), progress->passes, progress->kernels);
	} else if (progress->passes_done && seconds_since(cpu, tally->shown) >= PROGRESS_SECONDS) {
		const double each =
			seconds_since(cpu, tally->surveying_since) / progress->passes_done;

		tally->shown = tsc_read();
		print(output, "-- pass %u of %u, %zu of %zu verdicts, about %.0f s left --\n",
		      progress->passes_done, progress->passes, progress->judged, progress->events,
		      each * (progress->passes - progress->passes_done));
	}
}

static void record_tally(const struct tally *tally, const struct runner *runner,
			 const struct validation_progress *progress, double seconds)
{
	struct record record;

	record_begin(&record, runner->output, "validation");
	record_uint(&record, "cpu", runner->number);
	record_bool(&record, "finished", progress->judged == progress->events);
	record_uint(&record, "events", progress->events + tally->earlier);
	record_uint(&record, "earlier", tally->earlier);
	for (enum verdict_kind kind = 0; kind < VERDICT_KINDS; kind++)
		record_uint(&record, verdict_name(kind), tally->counts[kind]);
	record_uint(&record, "with_rules", tally->with_rules);
	if (tally->validation->metrics)
		record_bool(&record, "metrics", true);
	else if (tally->validation->uncore)
		record_bool(&record, "uncore", true);
	else
		rules_origin_record(&record, tally->validation->rules);
	record_uint(&record, "refused", tally->refused);
	record_uint(&record, "passes", progress->passes);
	record_uint(&record, "least_passes", progress->least_passes);
	record_uint(&record, "kernels", progress->kernels);
	record_uint(&record, "kernels_left_out", progress->kernels_left_out);
	record_real(&record, "seconds", seconds);
	record_end(&record);
}

static void print_failed_events(const struct tally *tally, const struct output *output)
{
	size_t room = TALLY_NAMES;

	for (enum verdict_kind kind = VERDICT_REFUTED; kind <= VERDICT_SUSPECT; kind++) {
		const size_t shown = MIN(tally->counts[kind], room);

		for (size_t i = 0; i < shown; i++)
			print(output, "  %-8s %.68s\n", verdict_name(kind), tally->names[kind][i]);
		if (shown < tally->counts[kind])
			print(output, "  %-8s and %zu more\n", verdict_name(kind),
			      tally->counts[kind] - shown);
		room -= shown;
	}
}

static void print_remarks_on_events(const struct tally *tally, const struct runner *runner)
{
	const struct output *output = runner->output;

	if (!tally->validation->uncore)
		rules_origin_print(output, tally->validation->rules);
	if (tally->refused && runner->cpu.modelled)
		print(output,
		      "The model lacks %zu of the skipped events; hardware may count them.\n",
		      tally->refused);
	else if (tally->refused)
		print(output, "The core refuses the encodings of %zu of the skipped events.\n",
		      tally->refused);
}

void tally_report(const struct tally *tally, const struct runner *runner,
		  const struct validation_progress *progress, double seconds)
{
	const struct output *output = runner->output;
	const char *subjects = validation_subjects(tally->validation);
	char totals[200] = "";

	record_tally(tally, runner, progress, seconds);
	print(output, "\nValidation of %zu %s on CPU %u%s\n", progress->events + tally->earlier,
	      subjects, runner->number, runner->cpu.modelled ? " (modelled)" : "");
	print_failed_events(tally, output);
	for (enum verdict_kind kind = 0; kind < VERDICT_KINDS; kind++)
		format_append(totals, sizeof(totals), "%s%zu %s", kind ? ", " : "",
			      tally->counts[kind], verdict_name(kind));
	print_wrapped(output, "", totals);
	if (!tally->validation->metrics)
		print_remarks_on_events(tally, runner);
	else if (tally->refused && runner->cpu.modelled)
		print(output, "The model lacks events for %zu of the skipped metrics.\n",
		      tally->refused);
	print(output, "%u of %u passes over %zu kernels (%zu cannot run here) in %.0f s.\n",
	      progress->passes_done, progress->passes, progress->kernels,
	      progress->kernels_left_out, seconds);
	if (tally->earlier)
		print(output, "%zu of the verdicts are in earlier results files.\n",
		      tally->earlier);
	if (progress->judged < progress->events)
		print(output, "Stopped with %zu %s to go. The same command goes on from here.\n",
		      progress->events - progress->judged, subjects);
}
