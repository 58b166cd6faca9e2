/* CPUID sets that no sound CPU gives, loaded into the fake CPU. */
#pragma once

/* Each resets the fake CPU and takes its CPUID hook. The choices are the trial's. */
void garble_from_nothing(void);
void garble_dump(const char *path);

/* How often CPUID has run since. */
unsigned cpuid_calls(void);
