/* Keeps one decoded description for each distinct string of bytes. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "harness/model/sim/insn.h"
#include "harness/model/sim/util.h"

#define BUCKET_BITS 16

struct key {
	uint8_t size, code[15];
};

struct entry {
	struct sim_insn insn;
	struct key key;
	struct entry *next;
};

static struct entry *buckets[1 << BUCKET_BITS];

static struct entry *find_or_add(const struct key *key)
{
	struct entry **bucket, *entry;
	uint64_t hash = 0;

	for (unsigned i = 0; i < key->size; i++)
		hash = scramble(hash ^ key->code[i]);
	bucket = &buckets[hash >> (64 - BUCKET_BITS)];
	for (entry = *bucket; entry; entry = entry->next)
		if (!memcmp(&entry->key, key, sizeof(*key)))
			return entry;

	entry = malloc(sizeof(*entry));
	if (!entry) {
		perror("PMU model: cannot describe an instruction");
		abort();
	}
	insn_decode(&entry->insn, key->code, key->size);
	entry->key = *key;
	entry->next = *bucket;
	*bucket = entry;
	return entry;
}

bool sim_flushes_tlb(const struct sim_insn *insn)
{
	return insn->flushes_tlb;
}

const struct sim_insn *sim_decode(const uint8_t *code, size_t size)
{
	struct key key = { .size = size < sizeof(key.code) ? size : sizeof(key.code) };

	memcpy(key.code, code, key.size);
	return &find_or_add(&key)->insn;
}
