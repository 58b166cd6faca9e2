/*
 * Keeps the files that hosts have sent, so that each crosses the line once. Contents are known by a
 * digest that the host chooses, and have a path only for the line that lists them, so no line can
 * read what an earlier one left under the same name.
 *
 * All contents lie end to end in one block, so a connection's use of memory never grows. When room
 * is needed, the file that has been unused for longest is evicted.
 */
#include "lib/link/cache.h"

#include <string.h>

#include "lib/memory_file.h"
#include "lib/path.h"

#define KEPT_FILES (2UL * CACHE_LINE_FILES)

struct kept {
	uint64_t digest;
	uint64_t last_used; /* as cache.lines */
	size_t offset, size;
};

/* A file of the current line. */
struct listed {
	struct text path, digest_text;
	uint64_t digest;
	struct text contents; /* .at is NULL unless they are enclosed */
};

static struct {
	const struct memory *memory;
	const struct files *beneath;
	char *block;
	size_t used;
	struct kept kept[KEPT_FILES]; /* in the order of their contents */
	size_t kept_count;
	struct listed listed[CACHE_LINE_FILES];
	size_t listed_count;
	uint64_t lines;
} cache;

bool cache_open(const struct memory *memory, const struct files *beneath)
{
	memset(&cache, 0, sizeof(cache));
	cache.memory = memory;
	cache.beneath = beneath;
	cache.block = memory->alloc_pages(CACHE_BYTES, PAGE_BYTES);
	return cache.block != NULL;
}

void cache_close(void)
{
	cache.memory->free_pages(cache.block, CACHE_BYTES);
}

static struct kept *find_kept(uint64_t digest)
{
	for (size_t i = 0; i < cache.kept_count; i++)
		if (cache.kept[i].digest == digest)
			return &cache.kept[i];
	return NULL;
}

/* False if the current line uses every file. */
static bool evict_one(void)
{
	struct kept *const end = cache.kept + cache.kept_count;
	struct kept *oldest = cache.kept;

	for (struct kept *each = cache.kept; each < end; each++)
		if (each->last_used < oldest->last_used)
			oldest = each;
	if (oldest == end || oldest->last_used == cache.lines)
		return false;

	const size_t size = oldest->size;
	char *const hole = cache.block + oldest->offset;

	cache.used -= size;
	memmove(hole, hole + size, cache.used - oldest->offset);
	for (struct kept *each = oldest; each + 1 < end; each++) {
		*each = each[1];
		each->offset -= size;
	}
	cache.kept_count--;
	return true;
}

static bool keep(const struct listed *file, struct error *error)
{
	const size_t size = file->contents.length;

	while (cache.kept_count == KEPT_FILES || size > CACHE_BYTES - cache.used)
		if (!evict_one())
			return fail(error, "a line's files may have %s in all",
				    format_bytes(CACHE_BYTES).text);
	cache.kept[cache.kept_count++] =
		(struct kept){ file->digest, cache.lines, cache.used, size };
	memcpy(cache.block + cache.used, file->contents.at, size);
	cache.used += size;
	return true;
}

static bool take_file(struct text *list, struct listed *file)
{
	struct text digits;

	file->contents = (struct text){ 0 };
	if (!text_cut(list, '\0', &file->path) || file->path.length > CACHE_PATH_BYTES ||
	    !text_cut(list, '\0', &file->digest_text) || file->digest_text.length > 16 ||
	    !text_digits(file->digest_text, 16, &file->digest) || !text_cut(list, '\0', &digits))
		return false;
	return !digits.length || memory_file_take(list, digits, &file->contents);
}

bool cache_select(struct text list, void (*missing)(struct text digest), struct error *error)
{
	size_t count = 0;

	cache.lines++;
	for (; list.length; count++) {
		if (count == CACHE_LINE_FILES || !take_file(&list, &cache.listed[count]))
			return fail(error, "the request's list of files is malformed");

		struct kept *kept = find_kept(cache.listed[count].digest);

		if (kept)
			kept->last_used = cache.lines;
	}
	for (const struct listed *file = cache.listed; file < cache.listed + count; file++)
		if (file->contents.at && !find_kept(file->digest) && !keep(file, error))
			return false;
	for (const struct listed *file = cache.listed; file < cache.listed + count; file++)
		if (!find_kept(file->digest))
			missing(file->digest_text);
	cache.listed_count = count;
	return true;
}

void cache_deselect(void)
{
	cache.listed_count = 0;
}

/* A folder exists if a listed file is below it. For a plain file, sets *@found. */
static enum file_kind find_listed(struct text typed, const struct kept **found)
{
	struct path path, own;

	if (!path_resolve(typed, &path))
		return FILE_MISSING;
	for (size_t i = 0; i < cache.listed_count; i++) {
		if (!path_resolve(cache.listed[i].path, &own) || !path_is_within(&own, &path))
			continue;
		*found = find_kept(cache.listed[i].digest);
		return own.length == path.length ? FILE_PLAIN : FILE_FOLDER;
	}
	return FILE_MISSING;
}

static enum file_kind kind(struct text path)
{
	const struct kept *unused;
	const enum file_kind found = find_listed(path, &unused);

	return found == FILE_MISSING ? cache.beneath->kind(path) : found;
}

static char *read_file(struct text path, size_t limit, size_t *size, struct error *error)
{
	const struct kept *kept;

	if (find_listed(path, &kept) != FILE_PLAIN)
		return cache.beneath->read(path, limit, size, error);

	const struct text contents = { cache.block + kept->offset, kept->size };

	return memory_file_read(cache.memory, path, contents, limit, size, error);
}

/* A host's folder hides one of the same name beneath, so that two sets of files never mix. */
static bool list(struct text typed, folder_visitor *visit, void *context, struct error *error)
{
	const struct kept *unused;
	struct path folder, own;

	if (find_listed(typed, &unused) != FILE_FOLDER || !path_resolve(typed, &folder))
		return cache.beneath->list(typed, visit, context, error);
	for (size_t i = 0; i < cache.listed_count; i++) {
		if (!path_resolve(cache.listed[i].path, &own) || own.length == folder.length ||
		    !path_is_within(&own, &folder))
			continue;
		own.text[own.length - 1] = '\0';

		const char *name = own.text + folder.length;

		if (!strchr(name, '/') && !visit(context, name, error))
			return false;
	}
	return true;
}

const struct files link_files = { kind, read_file, list };
