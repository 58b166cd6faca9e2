/* The model's devices, in QEMU's address spaces. */
#pragma once

/* Call it once, with QEMU's lock held, after the CPUs have joined their packages. */
void overlays_map(void);
