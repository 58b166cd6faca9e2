#include "microbench/demos/table.h"

#define CELL_WIDTH 12
#define ACROSS	   4 /* the workloads that fit side by side */
#define NAME_WIDTH (OUTPUT_COLUMNS - ACROSS * CELL_WIDTH)

typedef struct label cell_format(const struct measurement *measurement, const struct count *count);

static struct label raw_median(const struct measurement *measurement, const struct count *count)
{
	struct label label;

	(void)measurement;
	format(label.text, sizeof(label.text), "%lu", count->summary.median);
	return label;
}

static struct label net_rate(const struct measurement *measurement, const struct count *count)
{
	struct label label;

	format(label.text, sizeof(label.text), "%.3f", per_iteration(measurement, count));
	return label;
}

/* The row after the last event is the TSC's. */
static const struct count *count_at(const struct sheet *sheet, size_t row, size_t column)
{
	const struct measurement *measurement = &sheet->columns[column].measurement;

	return row < sheet->event_count ? &measurement->counts[row] : &measurement->tsc;
}

static const char *row_name(const struct sheet *sheet, size_t row)
{
	return row < sheet->event_count ? sheet->events[row].name : "TSC ticks";
}

static bool row_is_empty(const struct sheet *sheet, size_t row)
{
	for (size_t i = 0; i < sheet->column_count; i++)
		if (count_at(sheet, row, i)->status == STATUS_OK)
			return false;
	return true;
}

static void print_cell(const struct sheet *sheet, size_t row, size_t column, cell_format *cell)
{
	const struct count *count = count_at(sheet, row, column);

	print(sheet->runner->output, " %*s", CELL_WIDTH - 1,
	      count->status == STATUS_OK ? cell(&sheet->columns[column].measurement, count).text
					 : status_name(count->status));
}

static void print_row(const struct sheet *sheet, size_t row, cell_format *cell)
{
	const struct output *output = sheet->runner->output;

	print(output, "  %-*s", NAME_WIDTH - 2, row_name(sheet, row));
	for (size_t i = 0; i < sheet->column_count; i++)
		print_cell(sheet, row, i, cell);
	print(output, "\n");
}

/* With a line for each workload, and the events side by side. */
static void print_turned(const struct sheet *sheet, const char *heading, cell_format *cell)
{
	const struct output *output = sheet->runner->output;

	print(output, "\n%s\n  %*s", heading, CELL_WIDTH, "");
	for (size_t row = 0; row <= sheet->event_count; row++)
		if (!row_is_empty(sheet, row))
			print(output, "%*s", CELL_WIDTH, row_name(sheet, row));
	for (size_t i = 0; i < sheet->column_count; i++) {
		print(output, "\n  %-*s", CELL_WIDTH, sheet->columns[i].title);
		for (size_t row = 0; row <= sheet->event_count; row++)
			if (!row_is_empty(sheet, row))
				print_cell(sheet, row, i, cell);
	}
	print(output, "\n");
}

static void print_block(const struct sheet *sheet, const char *heading, cell_format *cell)
{
	const struct output *output = sheet->runner->output;

	print(output, "\n%-*s", NAME_WIDTH, heading);
	for (size_t i = 0; i < sheet->column_count; i++)
		print(output, "%*s", CELL_WIDTH, sheet->columns[i].title);
	print(output, "\n");
	for (size_t row = 0; row <= sheet->event_count; row++)
		if (!row_is_empty(sheet, row))
			print_row(sheet, row, cell);
}

static void print_sizes(const struct sheet *sheet)
{
	const struct output *output = sheet->runner->output;
	bool any = false;

	for (size_t i = 0; i < sheet->column_count; i++)
		any |= sheet->columns[i].size != 0;
	if (!any)
		return;
	print(output, "%-*s", NAME_WIDTH, "Buffer");
	for (size_t i = 0; i < sheet->column_count; i++) {
		size_t size = sheet->columns[i].size;

		print(output, "%*s", CELL_WIDTH, size ? format_bytes(size).text : "-");
	}
	print(output, "\n");
}

/* Why the row is empty; NULL if it is not. */
static const char *row_reason(const struct sheet *sheet, size_t row)
{
	return row_is_empty(sheet, row) ? count_at(sheet, row, 0)->reason : NULL;
}

static bool row_lacks_for(const struct sheet *sheet, size_t row, const char *reason)
{
	const char *own = row_reason(sheet, row);

	return own && text_is(text_of(own), reason);
}

/* Names all the rows that share the reason of row @first, unless an earlier row has done so. */
static void print_left_out(const struct sheet *sheet, size_t first)
{
	const char *reason = row_reason(sheet, first);
	char text[1024] = "";

	if (!reason)
		return;
	for (size_t row = 0; row <= sheet->event_count; row++) {
		if (!row_lacks_for(sheet, row, reason))
			continue;
		if (row < first)
			return;
		format_append(text, sizeof(text), "%s%s", *text ? ", " : "", row_name(sheet, row));
	}
	format_append(text, sizeof(text), " (%s)", reason);
	print_wrapped(sheet->runner->output, "Left out: ", text);
}

void table_print(const struct sheet *sheet)
{
	const struct request *request = &sheet->columns[0].measurement.request;
	const bool turned = sheet->column_count > ACROSS;
	char heading[NAME_WIDTH + 1];

	format(heading, sizeof(heading), "Raw count, median of %u runs", request->repeats);
	(turned ? print_turned : print_block)(sheet, heading, raw_median);
	if (!turned)
		print_sizes(sheet);
	format(heading, sizeof(heading), "Net per iteration, of %lu", request->iterations);
	(turned ? print_turned : print_block)(sheet, heading, net_rate);
	for (size_t row = 0; row <= sheet->event_count; row++)
		print_left_out(sheet, row);
}
