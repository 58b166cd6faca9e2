/*
 * A read-only file system in one block of memory. It holds the files that are built into the image
 * for a network boot, and gives the job check the same view of them as the image has.
 */
#include "boot/bundle.h"

#include "lib/memory_file.h"
#include "lib/path.h"

struct entry {
	struct text path, contents;
};

static struct text bundle;
static const struct memory *allocator;

void bundle_open(struct text bytes, const struct memory *memory)
{
	bundle = bytes;
	allocator = memory;
}

static bool take_entry(struct text *rest, struct entry *entry)
{
	struct text digits;

	return rest->length && text_cut(rest, '\0', &entry->path) &&
	       text_cut(rest, '\0', &digits) && memory_file_take(rest, digits, &entry->contents);
}

static enum file_kind find(struct text typed, struct entry *entry)
{
	struct path path, own;

	if (!path_resolve(typed, &path))
		return FILE_MISSING;
	for (struct text rest = bundle; take_entry(&rest, entry);)
		if (path_resolve(entry->path, &own) && path_is_within(&own, &path))
			return own.length == path.length ? FILE_PLAIN : FILE_FOLDER;
	return FILE_MISSING;
}

static enum file_kind kind(struct text path)
{
	struct entry entry;

	return find(path, &entry);
}

static char *read_file(struct text path, size_t limit, size_t *size, struct error *error)
{
	struct entry entry;
	const enum file_kind found = find(path, &entry);

	if (found == FILE_PLAIN)
		return memory_file_read(allocator, path, entry.contents, limit, size, error);
	error_set(error, "%s", found == FILE_FOLDER ? "it is a folder" : "not found");
	error_prefix(error, "cannot read %.*s: ", TEXT_ARG(path));
	return NULL;
}

static bool list(struct text typed, folder_visitor *visit, void *context, struct error *error)
{
	struct entry entry;
	struct path folder;

	if (kind(typed) != FILE_FOLDER || !path_resolve(typed, &folder))
		return fail(error, "cannot list %.*s: it is not a folder", TEXT_ARG(typed));
	for (struct text rest = bundle; take_entry(&rest, &entry);) {
		struct text name;

		if (text_skip(&entry.path, folder.text) && !text_cut(&entry.path, '/', &name) &&
		    !visit(context, name.at, error))
			return false;
	}
	return true;
}

const struct files bundle_files = { kind, read_file, list };
