/* Small helpers that every layer uses. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define KIB 1024ULL
#define MIB (1024 * KIB)
#define GIB (1024 * MIB)

#define ARRAY_SIZE(array) (sizeof(array) / sizeof((array)[0]))
#define MIN(a, b)	  ((a) < (b) ? (a) : (b))
#define MAX(a, b)	  ((a) > (b) ? (a) : (b))

#define BIT(n)		(1ULL << (n))
#define MASK(high, low) ((~0ULL >> (63 - (high))) & (~0ULL << (low)))

/* Has the compiler check the arguments of a printf-like function. */
#define PRINTF(format_at, first_at) __attribute__((format(printf, format_at, first_at)))

/* Visits the number of each set bit of @mask, lowest first. */
#define for_each_bit(bit, mask)                            \
	for (unsigned bit = next_bit(mask, 0); (bit) < 64; \
	     (bit) = next_bit((mask) & ~1ULL << (bit), 0))

/* Bits @high to @low of @value, shifted down. */
static inline uint64_t bits(uint64_t value, unsigned high, unsigned low)
{
	return (value & MASK(high, low)) >> low;
}

/* The lowest @count bits set; all of them from 64 on. */
static inline uint64_t low_bits(unsigned count)
{
	return count < 64 ? BIT(count) - 1 : ~0ULL;
}

/* The first set bit at or above @from, or 64. */
static inline unsigned next_bit(uint64_t mask, unsigned from)
{
	mask &= ~low_bits(from);
	return mask ? (unsigned)__builtin_ctzll(mask) : 64;
}

/* Not the builtin: the first x86-64 parts lack POPCNT, and the image has no libgcc. */
static inline unsigned count_bits(uint64_t mask)
{
	mask -= mask >> 1 & 0x5555555555555555;				       /* in each pair */
	mask = (mask & 0x3333333333333333) + (mask >> 2 & 0x3333333333333333); /* nibble */
	mask = (mask + (mask >> 4)) & 0x0f0f0f0f0f0f0f0f;		       /* and byte */
	return (unsigned)(mask * 0x0101010101010101 >> 56);
}

static inline uint64_t divide_up(uint64_t value, uint64_t divisor)
{
	return value / divisor + (value % divisor != 0);
}

static inline uint64_t round_up(uint64_t value, uint64_t step)
{
	return divide_up(value, step) * step;
}
