/* CPUID sets that no sound CPU gives, loaded into the fake CPU. */
#pragma once

#include "lib/random.h"

/* Each resets the fake CPU and takes its CPUID hook. @random must outlive the set. */
void garble_from_nothing(struct random *random);
void garble_dump(struct random *random, const char *path);

/* How often CPUID has run since. */
unsigned cpuid_calls(void);
