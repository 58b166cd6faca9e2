# make run          build, boot the demos on the PMU model in QEMU, print the counts
# make image        build/pmuboot.efi and the USB image build/pmuboot.img; JOB=FILE adds a job,
#                   EVENTS=PATH vendors' event files
# make iso          the same as build/pmuboot.iso, for a BMC's virtual media
# make install      under PREFIX=/usr/local, staged in DESTDIR=; make uninstall undoes it
# make dist         a Debian package in build/
#
# make test         run the tests; CORPUS=DIR adds reference data, TESTS='-k WORD' narrows
# make lint         formatting, static analysis and layering
# make baselines    renew the stored results that `make test` compares with
# make witness      boot Debian's kernel on the model and check both against its perf driver
# make firmware     boot under U-Boot, GRUB, systemd-boot and iPXE, on other disks and odd firmware
# make mutants      count the wrong event definitions that validate catches; MUTANTS='--help'
# make stress       run the long campaigns; CAMPAIGNS='NAME...' picks some, SEED=N varies them
# make fuzz         run each parser under libFuzzer for SECONDS=60
# make bench        print the performance figures; SECTIONS='NAME...' picks some, two need CORPUS=DIR
#
# make job-check    the commands as a Linux program, with which `scripts/pmuboot image` checks a job
# make native       the kernels as a Linux program, for `scripts/pmuboot native`
# make definitions  the event code as a Linux program, for `scripts/pmuboot lint`
# make judge        the validation code as a Linux program, for `scripts/pmuboot judge`
# make clean
#
# Each installs the Debian packages that it lacks. V=1 shows the commands.

.DEFAULT_GOAL := image
.PHONY: run test witness mutants stress baselines bench image iso lint clean

include scripts/make/packages.mk
include scripts/make/common.mk
include scripts/make/catalogue.mk
include scripts/make/efi.mk
include harness/unit/build.mk
include harness/model/build.mk
include harness/performance/build.mk
include harness/witness/build.mk
include harness/firmware/build.mk
include harness/fuzz/build.mk
include scripts/linux/native/build.mk
include harness/valgrind/build.mk
include harness/metrics/build.mk
include scripts/linux/definitions/build.mk
include scripts/linux/job_check/build.mk
include scripts/linux/judge/build.mk
include scripts/make/install.mk
include harness/lint.mk

MODEL := $(BUILD)/pmumodel.so
EVENTS_OPTION := $(if $(EVENTS),--events '$(EVENTS)')

# Some tests change their folder. Without `override`, the command line's path would stay relative.
override CORPUS := $(abspath $(CORPUS))
export CORPUS

# Always rebuilt: no timestamp shows that JOB= or EVENTS= has changed or gone.
image: MEDIUM := $(BUILD)/pmuboot.img
iso: MEDIUM := $(BUILD)/pmuboot.iso
image iso: $(EFI) $(if $(JOB),$(JOB_CHECK))
	$(call say,IMAGE,$(MEDIUM))
	$(Q)scripts/pmuboot image --discard-results --output $(MEDIUM) \
		$(if $(JOB),--warn --job '$(JOB)') $(EVENTS_OPTION)

run: image $(MODEL)
	$(Q)scripts/pmuboot qemu --fallback --out $(BUILD)/run.jsonl $(EVENTS_OPTION) \
		info 'demo --brief'
	@echo "To see the other demos: scripts/pmuboot qemu demo, or 'demo matmul' for one"

# Unless it is given a path, pytest reads conftest.py too late for its start-up hooks.
TEST_FOLDER = $(if $(filter harness/%,$(TESTS)),,harness/tests)

# A file's tests share boots, so two workers in one file would mostly wait for each other.
test: export CMOCKA_PROGRAMS = $(UNIT_TESTS) $(MODEL_TESTS) $(FUZZ_REPLAYS)
test: $(EFI) $(MODEL) $(PROFILER) $(UNIT_TESTS) $(MODEL_TESTS) $(FUZZ_REPLAYS)
	$(Q)$(PYTHON) -m pytest --numprocesses=$(WORKERS) --dist=loadfile $(TESTS) $(TEST_FOLDER)

witness: $(EFI) $(MODEL) $(WITNESS_INIT)
	$(Q)$(PYTHON) -m pytest --numprocesses=$(WORKERS) harness/tests/witness $(TESTS)

mutants: $(EFI) $(MODEL) $(JUDGE)
	$(Q)$(PYTHON) -m harness.mutation $(MUTANTS)

stress: $(EFI) $(MODEL) $(JUDGE) $(BUILD)/unit/test_any_cpuid $(MODEL_LISTER)
	$(Q)$(PYTHON) -m harness.stress $(if $(SEED),--seed $(SEED)) $(CAMPAIGNS)

baselines: $(EFI) $(MODEL)
	$(Q)$(PYTHON) -m harness.baselines

bench: $(EFI) $(MODEL) $(PROFILER) $(WITNESS_INIT) $(NATIVE)
	$(Q)$(PYTHON) -m harness.performance $(SECTIONS)

clean:
	rm -rf $(BUILD)
