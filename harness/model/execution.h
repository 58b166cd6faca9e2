/* The callbacks through which the model follows the guest's instructions. */
#pragma once

#include "harness/model/vcpu.h"

/* For vcpu_setup(). */
extern const struct vcpu_hooks execution_hooks;

/* Asks QEMU to announce each block that it translates, and each flush of them. */
void execution_register(uint64_t id);

/* A device has changed what may be due, so the next block checks whether its CPU needs polling. */
void execution_poll_soon(void);
