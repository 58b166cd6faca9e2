#include "harness/model/sim/tlb.h"

#include <string.h>

#define SECOND_LEVEL_CYCLES 7
#define WALK_CYCLES	    26

#define SMALL_SHIFT 12
#define LEVEL_BITS  9
#define LARGE_SHIFT (SMALL_SHIFT + LEVEL_BITS)

/* Keeps pages of different sizes apart, in the top two of a tag's 30 bits. */
#define SIZE_SHIFT 28

/* Entries and ways, for pages of any size. The first match wins. */
/* clang-format off */
static const struct geometry {
	unsigned generations;
	struct sim_cache data, code, second;
} geometries[] = {
	{ SPAN(CORE2, IVY_BRIDGE) | SPAN(K8, BOBCAT), { 64, 4, 1 }, { 64, 4, 1 }, { 512, 4, 1 } },
	{ HASWELL,			{ 64, 4, 1 },  { 128, 8, 1 }, { 1024, 8, 1 } },
	{ SPAN(GOLDEN_COVE, COYOTE_COVE), { 96, 6, 1 }, { 256, 8, 1 }, { 2048, 16, 1 } },
	{ ZEN2 | ZEN3,			{ 64, 16, 1 }, { 64, 16, 1 }, { 2048, 16, 1 } },
	{ ZEN4,				{ 72, 18, 1 }, { 64, 16, 1 }, { 3072, 24, 1 } },
	{ ZEN5,				{ 96, 24, 1 }, { 64, 16, 1 }, { 4096, 16, 1 } },
	{ ~0U,				{ 64, 4, 1 },  { 128, 8, 1 }, { 1536, 12, 1 } },
};
/* clang-format on */

/* AMD gives code a second level of its own (CPUID 0x80000006). Intel shares one. */
#define SPLIT_SECOND_LEVEL (SPAN(K8, BOBCAT) | SPAN(ZEN1, ZEN4))

static const struct sim_cache split_code = { 512, 8, 1 };

bool tlb_init(struct tlb *tlb, const struct core *core, struct counters *counters)
{
	const struct geometry *geometry = geometries;

	while (!(geometry->generations & core->generation))
		geometry++;
	tlb->counters = counters;
	tlb->split = core->generation & SPLIT_SECOND_LEVEL;
	return cache_init(&tlb->data, &geometry->data) && cache_init(&tlb->code, &geometry->code) &&
	       cache_init(&tlb->second, &geometry->second) &&
	       cache_init(&tlb->second_code, &split_code);
}

void tlb_free(struct tlb *tlb)
{
	cache_free(&tlb->data);
	cache_free(&tlb->code);
	cache_free(&tlb->second);
	cache_free(&tlb->second_code);
}

void tlb_flush(struct tlb *tlb)
{
	cache_clear(&tlb->data);
	cache_clear(&tlb->code);
	cache_clear(&tlb->second);
	cache_clear(&tlb->second_code);
	memset(tlb->regions, 0, sizeof(tlb->regions));
	memset(tlb->code_pages, 0, sizeof(tlb->code_pages));
}

/* The mapping of some address that agrees with @vaddr from bit @shift up. */
static struct sim_mapping mapping_near(struct tlb *tlb, struct known_mapping *table, uint64_t vaddr,
				       unsigned shift)
{
	const uint64_t key = (vaddr >> shift) + 1;
	struct known_mapping *known = &table[key % KNOWN_MAPPINGS];

	if (rarely(known->key != key))
		*known = (struct known_mapping){ key, tlb->walk(tlb->context, vaddr) };
	return known->mapping;
}

/* @hits is the first of the signals of the access's kind. */
static unsigned translate(struct tlb *tlb, struct cache *first, uint64_t vaddr, unsigned page_shift,
			  enum signal hits, uint64_t *cycle)
{
	const enum page_size size = (page_shift - SMALL_SHIFT) / LEVEL_BITS;
	const uint64_t page = (vaddr >> page_shift) ^ (uint64_t)size << SIZE_SHIFT, start = *cycle;

	if (cache_touch(first, page))
		return 0;
	if (cache_touch(tlb->split && first == &tlb->code ? &tlb->second_code : &tlb->second,
			page)) {
		post(tlb->counters, hits + size, start);
		*cycle += SECOND_LEVEL_CYCLES;
		return 1U << MISSED_TLB;
	}
	*cycle += WALK_CYCLES;
	post(tlb->counters, hits + (SIG_LOAD_WALKS - SIG_LOAD_STLB_HITS) + size, start);
	post_span(tlb->counters, hits + (SIG_LOAD_WALKING - SIG_LOAD_STLB_HITS), start, *cycle, 1);
	return 1U << MISSED_TLB | 1U << MISSED_STLB;
}

unsigned tlb_data(struct tlb *tlb, uint64_t vaddr, bool store, uint64_t *cycle)
{
	if (!tlb->walk)
		return 0;
	/* Only the size is wanted, and that is the same throughout a large page's worth. */
	return translate(tlb, &tlb->data, vaddr,
			 mapping_near(tlb, tlb->regions, vaddr, LARGE_SHIFT).page_shift,
			 store ? SIG_STORE_STLB_HITS : SIG_LOAD_STLB_HITS, cycle);
}

uint64_t tlb_code(struct tlb *tlb, uint64_t pc, uint64_t *cycle)
{
	const uint64_t offset = pc % (1U << SMALL_SHIFT);
	struct sim_mapping mapping;

	if (!tlb->walk)
		return pc;
	mapping = mapping_near(tlb, tlb->code_pages, pc - offset, SMALL_SHIFT);
	translate(tlb, &tlb->code, pc, mapping.page_shift, SIG_CODE_STLB_HITS, cycle);
	return mapping.paddr + offset;
}
