#include "boot/command.h"

static void print_summaries(const struct output *output)
{
	const struct command *command;
	struct label lead;

	for (size_t i = 0; (command = command_at(i)); i++) {
		format(lead.text, sizeof(lead.text), "  %-10s", command->name);
		print_wrapped(output, lead.text, command->summary);
	}
	print(output, "'help COMMAND' shows its arguments and an example. To begin with:\n"
		      "  selftest\n"
		      "  list events branch\n"
		      "  run loop -e instructions,branches -n 1000000\n"
		      "Tab completes names and options. Up and Down recall earlier lines.\n");
}

static void print_usage(const struct output *output, const struct command *command)
{
	struct label lead;
	char usage[COMMAND_USAGE_BYTES];

	command_usage(command, usage);
	format(lead.text, sizeof(lead.text), "usage:   %s%s", command->name, *usage ? " " : "");
	print_wrapped(output, "", command->summary);
	print_wrapped(output, lead.text, usage);
	print_wrapped(output, "example: ", command->example);
}

static bool help(struct app *app, struct args *args, struct error *error)
{
	if (!args_finish(args, 1, error))
		return false;
	if (!args->count) {
		print_summaries(app->output);
		return true;
	}

	const struct command *command = command_find(args->words[0], error);

	if (command)
		print_usage(app->output, command);
	return command != NULL;
}

const struct command help_command = {
	.name = "help",
	.usage = "[COMMAND]",
	.summary = "List the commands, or explain one",
	.example = "help run",
	.run = help,
};
