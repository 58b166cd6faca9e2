/*
 * Which ports have which units on Intel's big cores, in Intel's numbering. The figures are those of
 * LLVM's scheduling models (X86Sched*.td), and `make witness` compares them with llvm-mca's. Ice
 * Lake's store ports follow the names of its events. These are assumed, as commonly published:
 * Nehalem's ports, since LLVM treats it as Sandy Bridge; that Golden Cove has LEA on every ALU; and
 * that before Golden Cove port 0 takes only the branches that fall through.
 */
#include "harness/model/sim/ports.h"

static const enum generation columns[] = {
	NEHALEM, SANDY_BRIDGE | IVY_BRIDGE, HASWELL | BROADWELL, SKYLAKE, ICE_LAKE, GOLDEN_COVE,
};

/* As in "p0156", each character is a port; A and B are 10 and 11. */
/* clang-format off */
static const char *const bindings[UNITS][ARRAY_SIZE(columns)] = {
	/*                          NHM    SNB    HSW     SKL     ICL     GLC */
	[UNIT_ALU]		= { "015", "015", "0156", "0156", "0156", "0156B" },
	[UNIT_SHIFT]		= { "05",  "05",  "06",   "06",   "06",   "06" },
	[UNIT_LEA]		= { "0",   "01",  "15",   "15",   "15",   "0156B" },
	[UNIT_MULTIPLY]		= { "1",   "1",   "1",    "1",    "1",    "1" },
	[UNIT_DIVIDE]		= { "0",   "0",   "0",    "0",    "0",    "1" },
	[UNIT_BRANCH]		= { "5",   "5",   "06",   "06",   "06",   "06" },
	[UNIT_TAKEN_BRANCH]	= { "5",   "5",   "6",    "6",    "6",    "06" },
	[UNIT_LOAD]		= { "2",   "23",  "23",   "23",   "23",   "23A" },
	[UNIT_STORE_ADDRESS]	= { "3",   "23",  "237",  "237",  "78",   "78" },
	[UNIT_STORE_DATA]	= { "4",   "4",   "4",    "4",    "49",   "49" },
	[UNIT_FP_ADD]		= { "1",   "1",   "1",    "01",   "01",   "15" },
	[UNIT_FP_MULTIPLY]	= { "0",   "0",   "01",   "01",   "01",   "01" },
	[UNIT_FP_DIVIDE]	= { "0",   "0",   "0",    "0",    "0",    "0" },
	[UNIT_FP_LOGIC]		= { "5",   "5",   "5",    "015",  "015",  "015" },
	[UNIT_FP_SHUFFLE]	= { "5",   "5",   "5",    "5",    "15",   "15" },
	[UNIT_X87_ADD]		= { "1",   "1",   "1",    "5",    "5",    "5" },
	[UNIT_X87_MULTIPLY]	= { "0",   "0",   "0",    "0",    "0",    "0" },
	[UNIT_VECTOR_ADD]	= { "05",  "15",  "15",   "015",  "015",  "015" },
	[UNIT_VECTOR_LOGIC]	= { "015", "015", "015",  "015",  "015",  "015" },
	[UNIT_VECTOR_MULTIPLY]	= { "1",   "0",   "0",    "01",   "01",   "01" },
	[UNIT_VECTOR_SHIFT]	= { "1",   "0",   "0",    "01",   "01",   "01" },
	[UNIT_VECTOR_SHUFFLE]	= { "05",  "15",  "5",    "5",    "15",   "15" },
};
/* clang-format on */

static unsigned port_set(const char *names)
{
	unsigned set = 0;

	for (; *names; names++)
		set |= 1U << (*names >= 'A' ? *names - 'A' + 10 : *names - '0');
	return set;
}

/* On other cores any port takes any uop, but there is one multiplier and a store is one uop. */
static void init_unbound(struct ports *ports, const struct core *core)
{
	for (unsigned unit = 0; unit < UNITS; unit++)
		ports->with[unit] = (1U << sooner(core->execute_width, PORTS)) - 1;
	ports->with[UNIT_MULTIPLY] = 1;
	ports->with[UNIT_STORE_ADDRESS] = 0;
}

void ports_init(struct ports *ports, const struct core *core)
{
	size_t column = 0;

	while (column < ARRAY_SIZE(columns) && !(columns[column] & core->generation))
		column++;
	if (column == ARRAY_SIZE(columns))
		init_unbound(ports, core);
	else
		for (unsigned unit = 0; unit < UNITS; unit++)
			ports->with[unit] = port_set(bindings[unit][column]);
}
