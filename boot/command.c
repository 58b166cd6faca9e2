#include "boot/command.h"

#include "boot/dispatch.h"

static const struct command *const commands[] = {
#define COMMAND(name) &name##_command,
#include "boot/commands/all.h"
#undef COMMAND
};

const struct command *command_at(size_t index)
{
	return index < ARRAY_SIZE(commands) ? commands[index] : NULL;
}

const struct command *command_find(struct text name, struct error *error)
{
	for (size_t i = 0; i < ARRAY_SIZE(commands); i++)
		if (text_is(name, commands[i]->name))
			return commands[i];
	error_set(error, "unknown command '%.*s'; 'help' lists them", TEXT_ARG(name));
	return NULL;
}

void command_usage(const struct command *command, char usage[COMMAND_USAGE_BYTES])
{
	format(usage, COMMAND_USAGE_BYTES, "%s", command->usage);
	if (command->reach != REACH_MACHINE)
		format_append(usage, COMMAND_USAGE_BYTES, "%s" CPU_OPTION_USAGE, *usage ? " " : "");
}

bool command_execute(struct app *app, char *line, size_t length, struct error *error)
{
	struct args args;

	if (!args_split(&args, line, length, error))
		return false;
	if (!args.count)
		return true;

	const struct command *command = command_find(args_shift(&args), error);

	if (!command)
		return false;
	if (dispatch(app, command, &args, error))
		return true;
	error_prefix(error, "%s: ", command->name);
	return false;
}
