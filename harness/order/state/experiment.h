/* Runs a conclusion's culprits, puts back some of what they changed, and runs its test. */
#pragma once

#include "order/process_lab.h"

/* Trials that own their treatments. */
#define AUTO_EXPERIMENTS CLEANUP(experiments_release) struct trial_list

/* Takes over the order. Returns the treatment, which so far only notes the state. */
struct treatment *experiments_add(struct trial_list *experiments, struct order order,
                                  enum noting noting);
void experiments_release(struct trial_list *experiments);

/* The conclusion's culprits and then its test. */
struct order experiment_order(const struct conclusion *conclusion);

/* Whether the culprits had their effect on the test in this trial. */
bool experiment_shows_effect(const struct conclusion *conclusion, const struct trial *trial);

/* Returns the positions of the candidates that cause the effect, or none. `control` is an
 * experiment that put nothing back and showed it. */
struct order experiment_find_cause(struct process_lab *lab, const struct conclusion *conclusion,
                                   const struct trial *control,
                                   const struct state_list *candidates);

/* Sets `is_cured` for each of the conclusions whose effect goes when all of `cause` is put back. */
void experiment_try_cause(struct process_lab *lab, const struct conclusion *conclusions,
                          size_t count, const struct state_list *cause, bool *is_cured);

/* Returns the positions of the files without which the test, run alone, passes if it `fails` now
 * and fails otherwise. */
struct order experiment_find_files(struct process_lab *lab, size_t test, bool fails,
                                   const struct state_list *files);
