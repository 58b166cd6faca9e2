/* Commands. Each is one file of commands/ and one line of commands/all.h. */
#pragma once

#include "boot/app.h"
#include "lib/args.h"

/* The CPUs that a command is run for, one after another. */
enum reach {
	REACH_MACHINE,	 /* once; it takes no --cpu */
	REACH_ANY_CPU,	 /* those of --cpu, by default the boot CPU */
	REACH_EACH_TYPE, /* those of --cpu; by default, and for "all", one of each core type */
};

struct command {
	const char *name;
	const char *usage; /* what may follow the name */
	const char *summary;
	const char *example;
	enum reach reach;

	/* @args are the words after the name. It checks them all before it does anything. */
	bool (*run)(struct app *app, struct args *args, struct error *error);
};

#define COMMAND(name) extern const struct command name##_command;
#include "boot/commands/all.h"
#undef COMMAND

/* NULL past the last one. */
const struct command *command_at(size_t index);

/* NULL, with an error, if there is none of that name. */
const struct command *command_find(struct text name, struct error *error);

#define COMMAND_USAGE_BYTES 800

/* All that may follow the name: its own usage, and --cpu if it takes that. */
void command_usage(const struct command *command, char usage[COMMAND_USAGE_BYTES]);

/* Runs one line, which it overwrites. A line without words does nothing. */
bool command_execute(struct app *app, char *line, size_t length, struct error *error);
