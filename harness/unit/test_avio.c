/* The atomicity check, against the table of interleavings in the AVIO paper. */
#include "harness/unit/unit.h"

#include "microbench/demos/sharing/avio.h"

/* Whether the last of @accesses is flagged. Capitals are one thread's, the rest the other's. */
static bool flags(const char *accesses, unsigned local)
{
	struct avio_history history = { 0 };
	bool flagged = false;

	for (const char *at = accesses; *at; at++)
		flagged = avio_note(&history, *at == 'R' || *at == 'W' ? local : !local,
				    *at == 'R' || *at == 'r' ? ACCESS_READ : ACCESS_WRITE);
	return flagged;
}

static void expect_all(const char *const *cases, bool flagged)
{
	for (; *cases; cases++)
		if (flags(*cases, 0) != flagged || flags(*cases, 1) != flagged)
			fail_msg("%s is misjudged", *cases);
}

static void flags_four_of_the_eight(void **state)
{
	expect_all((const char *[]){ "RwR", "WwR", "WrW", "RwW", NULL }, true);
	expect_all((const char *[]){ "RrR", "WrR", "RrW", "WwW", NULL }, false);
}

static void judges_several_remote_accesses_or_none(void **state)
{
	expect_all((const char *[]){ "RrwR", "RwrW", "WrwW", NULL }, true);
	expect_all((const char *[]){ "WwrW", "RW", "WW", "wR", "rW", "RwRW", NULL }, false);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(flags_four_of_the_eight),
		cmocka_unit_test(judges_several_remote_accesses_or_none),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
