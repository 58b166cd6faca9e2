/*
 * The reference data in $CORPUS: real machines' CPUID dumps, and the vendors' event files. Without
 * it a test is skipped by a jump, so a test asks for it before it allocates anything.
 */
#pragma once

#include "harness/unit/unit.h"

#include <stdlib.h>

#include "events/vendor/load.h"
#include "harness/unit/fake_cpu.h"
#include "lib/format.h"
#include "pmu/caps.h"
#include "scripts/linux/libc.h"

static inline bool has_corpus(void)
{
	const char *folder = getenv("CORPUS");

	return folder && *folder;
}

static inline void need_corpus(void)
{
	if (!has_corpus())
		skip();
}

/* The path of @name in the corpus's @folder. It is valid until the next call. */
static inline const char *corpus_path(const char *folder, const char *name)
{
	static char path[1024];

	need_corpus();
	format(path, sizeof(path), "%s/%s/%s", getenv("CORPUS"), folder, name);
	return path;
}

/* Makes the fake CPU the one numbered @index in @dump. */
static inline void fake_cpu_from_corpus(const char *dump, unsigned index)
{
	if (!fake_cpu_load(corpus_path("cpuid", dump), index))
		fail_msg("%s has no CPU %u", dump, index);
}

/* What detection makes of that CPU. One at a time. */
static inline struct event_target corpus_target(const char *dump, unsigned index)
{
	static struct cpu_info cpu;
	struct pmu_caps caps;

	fake_cpu_from_corpus(dump, index);
	cpu_detect(&cpu);
	pmu_detect(&caps, &cpu);
	return pmu_event_target(&caps, &cpu);
}

/* Fails the test unless @path loads. The report is valid until the next call. */
static inline const struct load_report *
load_path(const struct event_target *target, const char *path, bool force, struct library *library)
{
	static struct load_report report;
	const struct load_request request = { target, &host_files, &host_memory, text_of(path),
					      force };
	struct error error;

	if (!events_load(&request, library, &report, &error))
		fail_msg("%s", error.message);
	return &report;
}
