/* Files that lie in memory. A reader gets a copy, since it may change the bytes and frees them. */
#include "lib/memory_file.h"

#include <string.h>

bool memory_file_take(struct text *rest, struct text size, struct text *contents)
{
	uint64_t bytes;

	if (!text_digits(size, 10, &bytes) || bytes > rest->length)
		return false;
	*contents = (struct text){ rest->at, bytes };
	*rest = (struct text){ rest->at + bytes, rest->length - bytes };
	return true;
}

char *memory_file_read(const struct memory *memory, struct text path, struct text contents,
		       size_t limit, size_t *size, struct error *error)
{
	*size = contents.length;
	if (file_size_check(*size, limit, error)) {
		char *copy = memory->alloc(*size);

		if (copy)
			return memcpy(copy, contents.at, *size);
		error_set(error, "out of memory");
	}
	error_prefix(error, "cannot read %.*s: ", TEXT_ARG(path));
	return NULL;
}
