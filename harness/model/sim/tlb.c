/*
 * Translates each access through the TLBs, and walks the guest's page tables on a miss. The TLBs'
 * sizes come from a table by core, unless they are overridden.
 */
#include "harness/model/sim/tlb.h"

#include <string.h>

#define SECOND_LEVEL_CYCLES 7
#define WALK_CYCLES	    26

#define SMALL_SHIFT 12
#define LEVEL_BITS  9
#define LARGE_SHIFT (SMALL_SHIFT + LEVEL_BITS)

/* Keeps pages of different sizes apart, in the top two of a tag's 30 bits. */
#define SIZE_SHIFT 28

/* clang-format off */
/* Marks a core whose second-level TLB serves both code and data. */
#define SHARED { ~0U }

/*
 * The TLBs for 4 KiB pages, which here hold pages of any size. They are not read from the dump,
 * whose leaves are wrong for several cores: Ice Lake reports 8 entries for code, Golden Cove 64 for
 * data, and a core with Hyper-Threading half of those for code. The first match wins.
 */
static const struct geometry {
	unsigned generations;
	uint8_t models[2]; /* if there are any, the row is for these only */
	struct sim_tlb data, code, second, second_code;
} geometries[] = {
	{ CORE2, {},                        { 16, 4 },  { 128, 4 }, { 256, 4 },   {} },
	{ SPAN(NEHALEM, IVY_BRIDGE), {},    { 64, 4 },  { 128, 4 }, { 512, 4 },   SHARED },
	{ HASWELL, {},                      { 64, 4 },  { 128, 8 }, { 1024, 8 },  SHARED },
	{ ICE_LAKE, {},                     { 64, 4 },  { 128, 8 }, { 2048, 16 }, SHARED },
	{ GOLDEN_COVE, {},                  { 96, 6 },  { 256, 8 }, { 2048, 16 }, SHARED },
	{ LION_COVE, { 0xcc, 0xd5 },        { 128, 8 }, { 256, 8 }, { 3072, 12 }, SHARED },
	{ SPAN(LION_COVE, COYOTE_COVE), {}, { 128, 8 }, { 256, 8 }, { 2048, 16 }, SHARED },

	{ BONNELL, {},                      { 16 },     { 32 },     { 64, 4 },    {} },
	{ SILVERMONT, { 0x4c, 0x75 },       { 32 },     { 48 },     { 256, 4 },   {} },
	{ SILVERMONT, { 0x57, 0x85 },       { 64, 8 },  { 48 },     { 256, 8 },   {} },
	{ SILVERMONT, {},                   { 32 },     { 48 },     { 128, 4 },   {} },
	{ GOLDMONT, { 0x5c, 0x5f },         { 32 },     { 48 },     { 512, 4 },   {} },
	{ GOLDMONT, { 0x7a },               { 32 },     { 48 },     { 512, 4 },   SHARED },
	{ GOLDMONT, {},                     { 48 },     { 48 },     { 1024, 4 },  SHARED },
	{ GRACEMONT, {},                    { 48 },     { 64 },     { 2048, 4 },  SHARED },
	{ CRESTMONT, {},                    { 48 },     { 64 },     { 3072, 6 },  SHARED },
	{ SPAN(SKYMONT, ARCTIC_WOLF), {},   { 48 },     { 128 },    { 4096, 4 },  SHARED },

	{ K8, {},                           { 32 },     { 32 },     { 512, 4 },   { 512, 4 } },
	{ K10, {},                          { 48 },     { 32 },     { 512, 4 },   { 512, 4 } },
	{ BOBCAT, {},                       { 40 },     { 32 },     { 512, 4 },   { 512, 4 } },
	{ BULLDOZER, { 0x01 },              { 32 },     { 48 },     { 1024, 8 },  { 512, 4 } },
	{ BULLDOZER, {},                    { 64 },     { 48 },     { 1024, 8 },  { 512, 4 } },
	{ ZEN1, {},                         { 64 },     { 64 },     { 1536, 12 }, { 512, 8 } },
	{ ZEN2 | ZEN3, {},                  { 64 },     { 64 },     { 2048, 16 }, { 512, 8 } },
	{ ZEN4, {},                         { 72 },     { 64 },     { 3072, 24 }, { 512, 8 } },
	{ ZEN5, {},                         { 96 },     { 64 },     { 4096, 16 }, { 2048, 8 } },

	/* Zhaoxin does not report its second level. */
	{ SPAN(ZHAOXIN_C, ZHAOXIN_E), {},   { 96, 6 },  { 96, 6 },  { 1536, 12 }, SHARED },

	/* Broadwell, Skylake and the unknown. */
	{ ~0U, {},                          { 64, 4 },  { 128, 8 }, { 1536, 12 }, SHARED },
};
/* clang-format on */

static bool describes(const struct geometry *geometry, enum generation generation, unsigned model)
{
	const uint8_t *models = geometry->models;

	return geometry->generations & generation &&
	       (!models[0] || model == models[0] || (models[1] && model == models[1]));
}

static bool level_init(struct cache *cache, struct sim_tlb shape)
{
	return cache_init(cache,
			  &(struct sim_cache){ shape.entries, shape.ways ?: shape.entries, 1 });
}

bool tlb_init(struct tlb *tlb, const struct sim_config *config, const struct core *core,
	      struct counters *counters)
{
	const struct sim_tlb dtlb = config->overrides.dtlb, stlb = config->overrides.stlb;
	const struct geometry *geometry = geometries;

	while (!describes(geometry, core->generation, config->model))
		geometry++;
	tlb->counters = counters;
	tlb->split = geometry->second_code.entries != ((struct sim_tlb)SHARED).entries;
	return level_init(&tlb->data, dtlb.entries ? dtlb : geometry->data) &&
	       level_init(&tlb->code, geometry->code) &&
	       level_init(&tlb->second, stlb.entries ? stlb : geometry->second) &&
	       (!tlb->split || level_init(&tlb->second_code, geometry->second_code));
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
