# Installs what the goals need. This happens while make is still reading, so it precedes
# every recipe, however parallel, and every $(shell pkg-config ...) in a later fragment.

groups-image := build $(if $(JOB),check)
groups-iso   := build media $(if $(JOB),check)
groups-job-check := build check
groups-run   := build run $(if $(JOB),check)
groups-definitions := build check
groups-native := build
groups-bench := build run witness
groups-test  := build run media test report dist stress
groups-witness := build run test witness
groups-mutants := build run
groups-stress := build run stress
groups-baselines := build run
groups-fuzz  := build run test fuzz
groups-lint  := build run test lint
groups-install := build run check
groups-dist  := build run check dist

groups  := $(sort $(foreach goal,$(or $(MAKECMDGOALS),$(.DEFAULT_GOAL)),$(groups-$(goal))))
dry-run := $(findstring n,$(firstword -$(MAKEFLAGS)))

ifneq ($(if $(dry-run),,$(groups)),)
$(shell scripts/install-packages $(groups) >&2)
ifneq ($(.SHELLSTATUS),0)
$(error packages are missing)
endif
endif
