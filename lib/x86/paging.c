#include "lib/x86/paging.h"

#include <string.h>

#include "lib/x86/control.h"

#define ENTRIES 512

#define PTE_PRESENT  BIT(0)
#define PTE_WRITABLE BIT(1)
#define PTE_USER     BIT(2)
#define PTE_ACCESSED BIT(5)
#define PTE_DIRTY    BIT(6)
#define PTE_HUGE     BIT(7)
#define PTE_ADDRESS  MASK(51, 12)

/*
 * In the upper half, where an identity map can have nothing. The slot may look taken all the
 * same: with 48 address bits, older EDK2 fills all 512 (DxeIplPeim/X64/VirtualMemory.c).
 */
#define PRIVATE_SLOT 384

struct address_space {
	const struct memory *memory;
	unsigned levels;
	bool has_user_pages;
	uint64_t *root;
	uintptr_t next; /* the first address not yet given out */
};

/* Level 1 holds 4 KiB pages. */
static unsigned level_shift(unsigned level)
{
	return 3 + 9 * level;
}

/* The firmware maps memory one to one, so a physical address is a pointer. */
static uint64_t *table_at(uint64_t entry)
{
	return (uint64_t *)(entry & PTE_ADDRESS); /* NOLINT(performance-no-int-to-ptr) */
}

static uint64_t *new_table(const struct memory *memory)
{
	uint64_t *table = memory->alloc_pages(PAGE_BYTES, PAGE_BYTES);

	return table ? memset(table, 0, PAGE_BYTES) : NULL;
}

/* NOLINTNEXTLINE(misc-no-recursion): five levels at most */
static void free_below(const struct memory *memory, uint64_t entry, unsigned level)
{
	if (level == 1 || !(entry & PTE_PRESENT) || entry & PTE_HUGE)
		return;
	for (unsigned i = 0; level > 2 && i < ENTRIES; i++)
		if (table_at(entry)[i])
			free_below(memory, table_at(entry)[i], level - 1);
	memory->free_pages(table_at(entry), PAGE_BYTES);
}

struct address_space *space_create(const struct memory *memory)
{
	/* The depth cannot be changed in long mode. */
	return space_create_with_levels(memory, read_cr(4) & CR4_LA57 ? 5 : 4);
}

struct address_space *space_create_with_levels(const struct memory *memory, unsigned levels)
{
	struct address_space *space = memory->alloc(sizeof(*space));

	if (!space)
		return NULL;
	space->memory = memory;
	space->levels = levels;
	space->next = (uintptr_t)(PRIVATE_SLOT - ENTRIES) << level_shift(space->levels);
	space->root = new_table(memory);
	if (space->root)
		return space;
	memory->free(space);
	return NULL;
}

void space_destroy(struct address_space *space)
{
	if (!space)
		return;
	free_below(space->memory, space->root[PRIVATE_SLOT], space->levels);
	space->memory->free_pages(space->root, PAGE_BYTES);
	space->memory->free(space);
}

/* The entry for @address in its table of @leaf_level, adding tables on the way. */
static uint64_t *leaf_entry(struct address_space *space, uintptr_t address, unsigned leaf_level)
{
	uint64_t *table = space->root;

	for (unsigned level = space->levels;; level--) {
		uint64_t *entry = &table[(address >> level_shift(level)) % ENTRIES];

		if (level == leaf_level)
			return entry;
		if (!*entry) {
			const uint64_t *below = new_table(space->memory);

			if (!below)
				return NULL;
			*entry = (uintptr_t)below | PTE_PRESENT | PTE_WRITABLE | PTE_USER |
				 PTE_ACCESSED;
		}
		table = table_at(*entry);
	}
}

void *space_map(struct address_space *space, void *pages, size_t bytes, unsigned flags)
{
	const unsigned level = flags & MAP_HUGE_PAGES ? 2 : 1;
	const uintptr_t start = space->next + HUGE_PAGE_BYTES;

	/* Accessed and dirty from the start: the assist that sets them would be counted. */
	const uint64_t attributes =
		PTE_PRESENT | PTE_ACCESSED | (flags & MAP_WRITABLE ? PTE_WRITABLE | PTE_DIRTY : 0) |
		(flags & MAP_HUGE_PAGES ? PTE_HUGE : 0) | (flags & MAP_USER ? PTE_USER : 0);

	space->has_user_pages |= (flags & MAP_USER) != 0;
	space->next = start + round_up(bytes, HUGE_PAGE_BYTES);
	for (size_t offset = 0; offset < bytes; offset += BIT(level_shift(level))) {
		uint64_t *entry = leaf_entry(space, start + offset, level);

		if (!entry)
			return NULL;
		*entry = ((uintptr_t)pages + offset) | attributes;
	}
	return (void *)start; /* NOLINT(performance-no-int-to-ptr) */
}

uint64_t space_root(struct address_space *space, uint64_t firmware_cr3)
{
	const uint64_t private = space->root[PRIVATE_SLOT];

	memcpy(space->root, table_at(firmware_cr3), PAGE_BYTES);
	space->root[PRIVATE_SLOT] = private;
	return (uintptr_t)space->root | (firmware_cr3 & ~PTE_ADDRESS);
}

bool space_has_user_pages(const struct address_space *space)
{
	return space->has_user_pages;
}
