/* What the files that see QEMU share. */
#pragma once

#include "harness/model/machine.h"

/* QEMU loads the plugin once, and its callbacks have no room for a pointer to this. */
extern struct machine machine;

/* Prints a line on stderr, in the model's name. */
void plugin_complain(const char *message);
