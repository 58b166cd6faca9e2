/* The state of one search for a repair, which repair.c and swap.c share. */
#pragma once

#include "microbench/validate/neighbours.h"

/* Neighbours to one entry of the journal, which costs a write to the stick. */
#define BATCH 16

/* A neighbour that is being counted. */
struct candidate {
	const struct neighbour *neighbour;
	struct event event;		 /* named for the journal */
	const struct tested_event *twin; /* a surveyed event with this encoding, or NULL */
	enum { CANDIDATE_LIVE, CANDIDATE_FAILED, CANDIDATE_UNCOUNTED } state;
};

struct search {
	struct validator *validator;
	const struct validation_progress *progress;
	struct tested_event *tested;	    /* holds each candidate in turn */
	const struct tested_event *accused; /* what it held before */
	struct tested_event *spare;	    /* room to keep the other event of a swap */
	const struct neighbours *neighbours;
	struct suggestion *suggestion;
	bool stopped;

	size_t screens[SUITE_KERNELS]; /* the kernels on which an encoding has failed */
	size_t screen_count;

	struct candidate batch[BATCH];
	size_t batch_count;
	size_t failed, uncounted; /* neighbours so far */

	/* Of the neighbours with each hint. */
	size_t unrefuted[HINTS];	      /* those that have not failed, counted or not */
	struct suggestion unconfirmed[HINTS]; /* the latest to meet the rules */
};

static inline bool search_is_over(const struct search *search)
{
	return search->stopped || search->suggestion->found;
}

static inline struct suggestion suggestion_of(const struct candidate *candidate, bool confirmed)
{
	return (struct suggestion){
		.found = true,
		.unconfirmed = !confirmed,
		.hint = candidate->neighbour->hint,
		.encoding = candidate->event.encodings[0],
		.extra = candidate->event.extra,
	};
}

/* False if the core does not take the encoding, on the counters that the definition allows. */
bool search_make_candidate(const struct search *search, const struct neighbour *neighbour,
			   struct candidate *candidate);

/* An identity says nothing of one event while another of its events fails its own answers. */
bool search_applies(const struct search *search, const struct check *check);

/* Whether the first candidate of the batch meets all the event's rules. If so, sets @confirmed. */
bool search_try_alone(struct search *search, bool *confirmed);

/* From swap.c: sets the suggestion if the event has traded encodings with another. */
void search_swaps(struct search *search);
