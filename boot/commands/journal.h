/*
 * What a validation has done so far, kept on the stick so that it can go on after a hang or a power
 * cut. The file is only ever appended to, since firmware cannot safely replace or delete one.
 */
#pragma once

#include "boot/firmware/volume.h"
#include "microbench/validate/validate.h"

struct journal_entry {
	struct text event;
	enum history history;
	enum verdict_kind verdict; /* with HISTORY_JUDGED */
};

struct journal {
	const struct memory *memory; /* the one that firmware_files reads into */
	struct file *file;	     /* NULL if the volume cannot keep one */
	char key[17];		     /* tells this validation from others in the file */

	/* From the runs before, if the last was cut short. */
	char *text;
	struct text results; /* the file that it was writing to, if it did not stop cleanly */
	char *records;	     /* from that file */
	struct journal_entry *entries;
	size_t count;
	size_t first_blamed; /* the entries from here on were being counted when it stopped */
};

/*
 * A stick moves between machines, so a run goes on only from one with the same key. That starts as
 * a hash of the CPU and the kernels' @length, and the caller mixes in the rest of its request.
 */
uint64_t journal_key(const struct cpu_info *cpu, uint64_t length);
void journal_mix_number(uint64_t *key, uint64_t number);
void journal_mix_text(uint64_t *key, struct text text);

/* The BIT() of the index of each of @keys that has an unfinished run. It writes nothing. */
uint64_t journal_find_unfinished(const struct memory *memory, const uint64_t *keys, size_t count);

/* With @restart, earlier runs are forgotten. */
void journal_open(struct journal *journal, const struct memory *memory, uint64_t key, bool restart);

/*
 * Writes the "resume" record, whose member @unit is the number that earlier runs have @done. Names
 * what was being counted when the last one stopped, each with what @remedy says will become of it.
 */
void journal_report_resumption(const struct journal *journal, const struct output *output,
			       const char *unit, size_t done,
			       const char *(*remedy)(const struct journal_entry *blamed));

enum history journal_history(const struct journal *journal, const char *event);

bool journal_has_verdict(const struct journal *journal, const char *event);

/* Each is flushed before it returns. */
void journal_starting(struct journal *journal, const struct event *const *events, size_t count);
void journal_verdict(struct journal *journal, const struct verdict *verdict);

/* Runs that resume find @text as an entry with HISTORY_NONE. It goes out with the next flush. */
void journal_note(struct journal *journal, const char *text);

/* Unless it has @finished, the next run goes on from here, and blames nothing. */
void journal_close(struct journal *journal, bool finished);
