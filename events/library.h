/* The events and metrics that have been loaded from files for one kind of core. */
#pragma once

#include "events/definition.h"
#include "events/metric.h"
#include "lib/memory.h"
#include "lib/record.h"
#include "lib/text.h"

struct library;

/* NULL if there is no memory. */
struct library *library_create(const struct memory *memory);
void library_destroy(struct library *library);

/* Copies both strings; @version may be NULL. NULL if there is no memory. */
const struct event_source *library_add_source(struct library *library, const char *name,
					      const char *version);

/* Adds the members "source" and "source_version", unless @source is NULL. */
void event_source_record(struct record *record, const struct event_source *source);

/* Copies @definition and its strings. It replaces any of the same name. False without memory. */
bool library_add(struct library *library, const struct definition *definition);

/* Names match in any letter case, with ':' the same as '.'. */
bool same_event_name(const char *known, struct text name);

/* Both take a NULL @library as empty. */
const struct definition *library_find(const struct library *library, struct text name);
const struct definition *library_at(const struct library *library, size_t index);

/* The same for metrics, which have names of their own. Intel's name for one finds it too. */
bool library_add_metric(struct library *library, const struct metric *metric);
const struct metric *library_find_metric(const struct library *library, struct text name);
const struct metric *library_metric_at(const struct library *library, size_t index);

/* Moves all of @newer, whose names win, and destroys it. Without memory, changes neither. */
bool library_merge(struct library *library, struct library *newer);
