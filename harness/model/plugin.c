/*
 * The plugin's entry point. It checks that this QEMU will do, builds the machine, resets it
 * whenever QEMU does, and reports on it at exit. In between, execution.c follows the guest.
 */
#include "harness/model/plugin.h"

#include <stdlib.h>

#include "harness/model/execution.h"
#include "harness/model/overlays.h"

const int qemu_plugin_version = QEMU_PLUGIN_VERSION;

struct machine machine;

void plugin_complain(const char *message)
{
	g_printerr("pmumodel: %s\n", message);
}

static void on_new_vcpu(G_GNUC_UNUSED uint64_t id, unsigned index)
{
	if (index && mttcg_enabled)
		plugin_complain("several CPUs need -accel tcg,thread=single");
	else if (!vcpu_attach(index))
		plugin_complain("this QEMU's CPU structures differ from those of " QEMU_RELEASE
				", which the model was built for");
	else
		return;
	exit(EXIT_FAILURE);
}

static void on_reset(G_GNUC_UNUSED void *data)
{
	static bool connected;
	unsigned present;

	/* QEMU 10.0 announces a vCPU only when it first runs. */
	for (present = 0; qemu_get_cpu((int)present); present++)
		on_new_vcpu(0, present);
	if (!connected)
		machine_connect(&machine);
	machine.hpet = (struct hpet){ 0 };
	for (unsigned i = 0; i < machine.cpu_count; i++)
		cpu_power_on(&machine.cpus[i]);
	uncore_connect(machine.cpus, present);
	if (!connected)
		overlays_map();
	connected = true;
}

static void report_at_exit(G_GNUC_UNUSED uint64_t id, G_GNUC_UNUSED void *data)
{
	g_autoptr(GString) report = g_string_new(NULL);

	machine_report_refusals(&machine, report);
	if (machine.options.report_work)
		machine_report_work(&machine, report);
	for (unsigned i = 0; i < machine.cpu_count && !machine.options.no_restore_check; i++) {
		vcpu_impersonate(i);
		firmware_compare(&machine.cpus[i], report);
	}
	if (!machine.options.no_restore_check)
		hpet_compare(&machine.hpet, report);
	g_printerr("%s", report->str);
}

/* Returns NULL, or a message for the caller to free. */
static char *set_up(const struct qemu_info *info, int argc, const char *const *argv)
{
	if (!info->system_emulation || strcmp(info->target_name, "x86_64") != 0)
		return g_strdup("runs only in qemu-system-x86_64");
	if (info->version != QEMU_PLUGIN_VERSION)
		return g_strdup_printf("built for QEMU " QEMU_RELEASE
				       ", but this one has version %d of the plugin interface; the "
				       "model runs on 7.2 and 10.0",
				       info->version);

	const char *missing = vcpu_setup(info->max_vcpus, &execution_hooks);

	if (missing)
		return g_strdup_printf(
			"this QEMU does not export %s; the model needs QEMU " QEMU_RELEASE
			" built with --enable-modules, as in Debian",
			missing);
	return machine_init(&machine, &qemu_emulator, info->max_vcpus, argc, argv);
}

int qemu_plugin_install(uint64_t id, const struct qemu_info *info, int argc,
			const char *const *argv)
{
	g_autofree char *error = set_up(info, argc, argv);

	if (error) {
		plugin_complain(error);
		return -1;
	}
	qemu_plugin_register_vcpu_init_cb(id, on_new_vcpu);
	execution_register(id);
	qemu_register_reset(on_reset, NULL);
	qemu_plugin_register_atexit_cb(id, report_at_exit, NULL);
	return 0;
}
