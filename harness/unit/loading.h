/* Loading files from the fake disk into a fresh library, with memory that can run out. */
#pragma once

#include "harness/unit/event_target.h"

#include "events/vendor/load.h"
#include "harness/unit/fake_disk.h"
#include "scripts/linux/libc.h"

static struct event_target target;
static struct library *library;
static struct load_report report;
static struct error error;
static int allocations_left;

static inline void *scarce_alloc(size_t bytes)
{
	return allocations_left-- ? host_memory.alloc(bytes) : NULL;
}

static inline void become(enum uarch uarch, unsigned model, uint32_t native_model)
{
	target = target_of(uarch);
	cpu_of(&target)->model = model;
	cpu_of(&target)->native_model = native_model;
	strcpy(cpu_of(&target)->vendor_id, "AuthenticAMD"); /* Intel's is not read from here */
}

static inline int set_up(void **state)
{
	memset(disk, 0, sizeof(disk));
	become(UARCH_SKYLAKE, 0x5e, 0);
	allocations_left = -1;
	return 0;
}

static inline bool load_afresh(const char *path, bool force)
{
	static struct memory memory;
	const struct load_request request = { &target, &disk_files, &memory, text_of(path), force };

	memory = (struct memory){ .alloc = scarce_alloc, .free = host_memory.free };
	library_destroy(library);
	library = library_create(&host_memory);
	return events_load(&request, library, &report, &error);
}
