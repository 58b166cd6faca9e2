/*
 * Stores the events and metrics that were loaded from files. They are kept in the order of loading,
 * for `list`, and in a hash table by name, because a vendor's file has hundreds or thousands.
 * Strings are copied, so the file's text can be freed.
 */
#include "events/library.h"

#include <string.h>

#include "lib/format.h"

#define CHUNK_BYTES    (16 * KIB)
#define FIRST_CAPACITY 64

/* Definitions and strings are never freed singly, so they are cut from chunks. */
struct chunk {
	struct chunk *next;
	size_t used, size;
	uint64_t space[];
};

struct row {
	const char *name;
	const void *item;
};

struct table {
	struct row *rows; /* in the order of loading */
	size_t count, capacity;
	uint32_t *slots; /* a hash table of 2 x capacity: 1 + an index of rows, or 0 */
};

struct library {
	const struct memory *memory;
	struct chunk *chunks;
	struct table events, metrics;
};

static void free_table(const struct memory *memory, const struct table *table)
{
	memory->free(table->rows);
	memory->free(table->slots);
}

struct library *library_create(const struct memory *memory)
{
	struct library *library = memory->alloc(sizeof(*library));

	if (library)
		library->memory = memory;
	return library;
}

void library_destroy(struct library *library)
{
	if (!library)
		return;
	while (library->chunks) {
		struct chunk *chunk = library->chunks;

		library->chunks = chunk->next;
		library->memory->free(chunk);
	}
	free_table(library->memory, &library->events);
	free_table(library->memory, &library->metrics);
	library->memory->free(library);
}

/* Zeroed. */
static void *take(struct library *library, size_t bytes)
{
	size_t words = (bytes + sizeof(uint64_t) - 1) / sizeof(uint64_t);
	struct chunk *chunk = library->chunks;

	if (!chunk || chunk->size - chunk->used < words) {
		size_t size = MAX(words, CHUNK_BYTES / sizeof(uint64_t));

		chunk = library->memory->alloc(sizeof(*chunk) + size * sizeof(uint64_t));
		if (!chunk)
			return NULL;
		chunk->size = size;
		chunk->next = library->chunks;
		library->chunks = chunk;
	}
	chunk->used += words;
	return &chunk->space[chunk->used - words];
}

/* Points @string, unless it is NULL, at a copy of itself. */
static bool keep(struct library *library, const char **string)
{
	if (!*string)
		return true;

	size_t bytes = text_of(*string).length + 1;
	char *copy = take(library, bytes);

	if (copy)
		*string = memcpy(copy, *string, bytes);
	return copy != NULL;
}

static char folded(char c)
{
	return (char)(c == ':' ? '.' : to_lower(c));
}

bool same_event_name(const char *known, struct text name)
{
	for (size_t i = 0; i < name.length; i++)
		if (!known[i] || folded(known[i]) != folded(name.at[i]))
			return false;
	return !known[name.length];
}

/* The slot that holds @name, or the empty one where it belongs. The hash is FNV-1a. */
static uint32_t *slot_of(const struct table *table, struct text name)
{
	uint32_t hash = 0x811c9dc5;

	for (size_t i = 0; i < name.length; i++)
		hash = (hash ^ (uint8_t)folded(name.at[i])) * 0x01000193;
	for (;; hash++) {
		uint32_t *slot = &table->slots[hash & (2 * table->capacity - 1)];

		if (!*slot || same_event_name(table->rows[*slot - 1].name, name))
			return slot;
	}
}

static const void *find(const struct table *table, struct text name)
{
	const uint32_t slot = table->count ? *slot_of(table, name) : 0;

	return slot ? table->rows[slot - 1].item : NULL;
}

static void insert(struct table *table, struct row row)
{
	uint32_t *slot = slot_of(table, text_of(row.name));

	if (!*slot)
		*slot = (uint32_t)++table->count;
	table->rows[*slot - 1] = row;
}

static void insert_all(struct table *table, const struct table *from)
{
	for (size_t i = 0; i < from->count; i++)
		insert(table, from->rows[i]);
}

/* Makes room for @more insertions. */
static bool reserve(const struct memory *memory, struct table *table, size_t more)
{
	struct table grown = { .capacity = table->capacity };

	if (table->count + more <= table->capacity)
		return true;
	while (grown.capacity < table->count + more)
		grown.capacity = MAX(2 * grown.capacity, FIRST_CAPACITY);
	grown.rows = memory->alloc(grown.capacity * sizeof(*grown.rows));
	grown.slots = memory->alloc(2 * grown.capacity * sizeof(*grown.slots));
	if (!grown.rows || !grown.slots) {
		free_table(memory, &grown);
		return false;
	}
	insert_all(&grown, table);
	free_table(memory, table);
	*table = grown;
	return true;
}

const struct event_source *library_add_source(struct library *library, const char *name,
					      const char *version)
{
	struct event_source *source = take(library, sizeof(*source));

	if (!source || !keep(library, &name) || !keep(library, &version))
		return NULL;
	*source = (struct event_source){ name, version };
	return source;
}

void event_source_record(struct record *record, const struct event_source *source)
{
	if (!source)
		return;
	record_string(record, "source", source->name);
	record_string(record, "source_version", source->version);
}

bool library_add(struct library *library, const struct definition *definition)
{
	struct definition *copy = take(library, sizeof(*copy));

	if (!copy || !reserve(library->memory, &library->events, 1))
		return false;
	*copy = *definition;
	if (!keep(library, &copy->name) || !keep(library, &copy->description) ||
	    !keep(library, &copy->errata) || !keep(library, &copy->unit) ||
	    !keep(library, &copy->refusal))
		return false;
	insert(&library->events, (struct row){ copy->name, copy });
	return true;
}

const struct definition *library_find(const struct library *library, struct text name)
{
	return library ? find(&library->events, name) : NULL;
}

const struct definition *library_at(const struct library *library, size_t index)
{
	return library && index < library->events.count ? library->events.rows[index].item : NULL;
}

bool library_add_metric(struct library *library, const struct metric *metric)
{
	struct metric *copy = take(library, sizeof(*copy));

	if (!copy || !reserve(library->memory, &library->metrics, 1))
		return false;
	*copy = *metric;

	const char **const strings[] = { &copy->name,	       &copy->vendor_name,
					 &copy->description,   &copy->formula,
					 &copy->threshold,     &copy->unit,
					 &copy->short_formula, &copy->groups,
					 &copy->parent,	       &copy->refusal };

	for (size_t i = 0; i < ARRAY_SIZE(strings); i++)
		if (!keep(library, strings[i]))
			return false;
	insert(&library->metrics, (struct row){ copy->name, copy });
	return true;
}

const struct metric *library_find_metric(const struct library *library, struct text name)
{
	char perf_name[EVENT_NAME_BYTES + sizeof(TMA_PREFIX)];

	if (!library || !library->metrics.count)
		return NULL;

	const struct metric *metric = find(&library->metrics, name);

	if (metric)
		return metric;
	format(perf_name, sizeof(perf_name), TMA_PREFIX "%.*s", TEXT_ARG(name));
	metric = find(&library->metrics, text_of(perf_name));
	return metric && metric->vendor_name ? metric : NULL;
}

const struct metric *library_metric_at(const struct library *library, size_t index)
{
	return library && index < library->metrics.count ? library->metrics.rows[index].item : NULL;
}

bool library_merge(struct library *library, struct library *newer)
{
	struct chunk **end = &library->chunks;

	if (!reserve(library->memory, &library->events, newer->events.count) ||
	    !reserve(library->memory, &library->metrics, newer->metrics.count))
		return false;
	insert_all(&library->events, &newer->events);
	insert_all(&library->metrics, &newer->metrics);
	while (*end)
		end = &(*end)->next;
	*end = newer->chunks;
	newer->chunks = NULL;
	library_destroy(newer);
	return true;
}
