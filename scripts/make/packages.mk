# Installs what the goals need. This happens while make is still reading, so it precedes
# every recipe, however parallel, and every $(shell pkg-config ...) in a later fragment.

groups-image := build
groups-iso   := build media
groups-job-check := build
groups-run   := build run
groups-definitions := build
groups-native := build
groups-judge := build
groups-bench := build run witness instruction
groups-test  := build run media test report serial instruction classify dist stress
groups-witness := build run test witness
groups-firmware := build run test stress firmware
groups-mutants := build run
groups-stress := build run stress
groups-baselines := build run
groups-fuzz  := build run test fuzz
groups-lint  := build run test lint
groups-install := build run
groups-dist  := build run dist

groups  := $(sort $(foreach goal,$(or $(MAKECMDGOALS),$(.DEFAULT_GOAL)),$(groups-$(goal))))
dry-run := $(findstring n,$(firstword -$(MAKEFLAGS)))

ifneq ($(if $(dry-run),,$(groups)),)
$(shell scripts/install-packages $(groups) >&2)
ifneq ($(.SHELLSTATUS),0)
$(error packages are missing)
endif
endif
