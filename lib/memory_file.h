/* What the built-in files and those that a host has sent have in common: both lie in memory. */
#pragma once

#include "lib/files.h"
#include "lib/memory.h"

/* Moves as many bytes as the decimal @size says from @rest to @contents. False if it cannot. */
bool memory_file_take(struct text *rest, struct text size, struct text *contents);

/* The read() of struct files, for a file that has been found to have these @contents. */
char *memory_file_read(const struct memory *memory, struct text path, struct text contents,
		       size_t limit, size_t *size, struct error *error);
