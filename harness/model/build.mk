# The PMU model: a QEMU plugin, and its unit tests.

MODEL_SOURCES := $(wildcard harness/model/*.c harness/model/sim/*.c)
MODEL_GLUE := $(addprefix harness/model/,plugin.c execution.c overlays.c vcpu.c)
MODEL_TEST_SOURCES := $(wildcard harness/model/tests/test_*.c)
MODEL_TEST_SUPPORT := $(filter-out $(MODEL_TEST_SOURCES),$(wildcard harness/model/tests/*.c))
MODEL_TESTS := $(MODEL_TEST_SOURCES:harness/model/tests/%.c=$(BUILD)/model-tests/%)

# Expanded late: the packages may be installed by the same run of make.
MODEL_CFLAGS = -std=gnu11 -D_GNU_SOURCE -I. -g $(WARNINGS) -Wno-missing-field-initializers \
	$(patsubst -I%,-isystem %,$(shell pkg-config --cflags glib-2.0))
MODEL_LIBS = -lZydis $(shell pkg-config --libs glib-2.0)
MODEL_PLUGIN_FLAGS := -O2 -flto -fPIC -fno-plt -fvisibility=hidden
MODEL_TEST_FLAGS := -O1 -fsanitize=address,undefined -fno-sanitize-recover=all
MODEL_FLAG_FILES := scripts/make/common.mk harness/model/build.mk

MODEL_OBJECTS := $(MODEL_SOURCES:harness/model/%.c=$(BUILD)/model/%.o)
MODEL_TEST_OBJECTS := $(patsubst harness/model/%.c,$(BUILD)/model-tests/obj/%.o, \
	$(filter-out $(MODEL_GLUE),$(MODEL_SOURCES)) $(MODEL_TEST_SUPPORT))

$(BUILD)/pmumodel.so: $(MODEL_OBJECTS)
	$(call say,LINK,$@)
	$(Q)$(CC) $(MODEL_CFLAGS) $(MODEL_PLUGIN_FLAGS) -flto-partition=one -shared \
		$^ $(MODEL_LIBS) -o $@

# The glue is built for the installed QEMU, and again when that changes.
QEMU_MAJOR := $(or $(shell qemu-system-x86_64 --version 2>/dev/null | \
	sed -n 's/^QEMU emulator version \([0-9]*\).*/\1/p'),7)
MODEL_GLUE_OBJECTS := $(MODEL_GLUE:harness/model/%.c=$(BUILD)/model/%.o)

$(MODEL_GLUE_OBJECTS): MODEL_CFLAGS += -DQEMU_MAJOR=$(QEMU_MAJOR)
$(MODEL_GLUE_OBJECTS): $(BUILD)/model/qemu-major

$(BUILD)/model/qemu-major: FORCE
	@mkdir -p $(@D) && grep -sqx $(QEMU_MAJOR) $@ || echo $(QEMU_MAJOR) >$@

$(BUILD)/model/%.o: harness/model/%.c $(MODEL_FLAG_FILES)
	$(call say,CC,$<)
	$(Q)$(CC) $(MODEL_CFLAGS) $(MODEL_PLUGIN_FLAGS) -MMD -MP -c $< -o $@

$(MODEL_TESTS): $(BUILD)/model-tests/%: $(BUILD)/model-tests/obj/tests/%.o $(MODEL_TEST_OBJECTS)
	$(call say,LINK,$@)
	$(Q)$(CC) $(MODEL_TEST_FLAGS) $^ $(MODEL_LIBS) -lcmocka -o $@

$(BUILD)/model-tests/obj/%.o: harness/model/%.c $(MODEL_FLAG_FILES)
	$(call say,CC,$<)
	$(Q)$(CC) $(MODEL_CFLAGS) $(MODEL_TEST_FLAGS) -MMD -MP -c $< -o $@

# Lists the model's events, for the tests of `scan`.
MODEL_LISTER := $(BUILD)/model-tests/list-events
$(MODEL_LISTER): $(BUILD)/model-tests/obj/lister/main.o $(filter \
		$(addprefix $(BUILD)/model-tests/obj/,sim/events% sim/cores.o dump.o part.o intel_cores.o), \
		$(MODEL_TEST_OBJECTS))
	$(call say,LINK,$@)
	$(Q)$(CC) $(MODEL_TEST_FLAGS) $^ $(MODEL_LIBS) -o $@

test stress: $(MODEL_LISTER)

.PHONY: model-tests
model-tests: $(MODEL_TESTS)

-include $(wildcard $(BUILD)/model/*.d $(BUILD)/model/*/*.d \
	$(BUILD)/model-tests/obj/*.d $(BUILD)/model-tests/obj/*/*.d)

# The host command finds the profiles beside the built model.
PROFILES := $(patsubst harness/%,$(BUILD)/%,$(wildcard harness/profiles/*))
.PHONY: profiles
profiles $(BUILD)/pmumodel.so $(EFI): | $(PROFILES)
$(PROFILES): $(BUILD)/%: harness/%
	$(call say,COPY,$@)
	$(Q)cp $< $@
