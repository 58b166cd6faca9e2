/*
 * Follows the guest as QEMU runs it. When QEMU translates a block, this attaches the callbacks: a
 * trap on each instruction that the model executes itself and, once a core is simulated, those that
 * feed it the block and its memory accesses. They are the model's hot path.
 */
#include "harness/model/execution.h"

#include <Zydis/Zydis.h>
#include <stdlib.h>

#include "harness/model/flushes.h"
#include "harness/model/plugin.h"
#include "harness/model/sim/util.h"
#include "harness/model/x2apic.h"

/* More than the instructions in a turn of a tight loop. */
#define REWRITING_STEPS 64

/*
 * Until some CPU is simulated, blocks carry only the traps, and firmware boots at full speed.
 * From then on new blocks feed the core, and the old ones are flushed.
 */
static bool feeding, old_blocks_flushed;

/* Set once a second CPU has woken. From then on new blocks ask whose turn it is. */
static bool pacing;

/*
 * QEMU translates two blocks anew on each turn of a loop that rewrites itself, but only the changed
 * instruction if the guest steps. It does so for this many more blocks, and likewise through
 * a block whose flushes need it.
 */
static unsigned rewriting;

/*
 * Whether a block may need more than feeding. On a lone CPU, only a trap, a rewrite or an access to
 * one of the model's devices starts that.
 */
static bool watchful = true;

/* What a trap needs to know from translation time, packed into the callback's argument. */
union trap_site {
	struct {
		uint8_t op, length, ring;
	};
	void *data;
};

static void start_feeding(unsigned index)
{
	if (old_blocks_flushed)
		return;
	feeding = true;
	vcpu_retranslate(index);
}

static void store_results(struct qemu_env *env, const struct trap *trap)
{
	env->rip += trap->length;
	if (trap->op == OP_WRMSR)
		return;
	env->rax = trap->regs.eax;
	env->rdx = trap->regs.edx;
	if (trap->op == OP_CPUID || trap->op == OP_RDTSCP)
		env->rcx = trap->regs.ecx;
	if (trap->op == OP_CPUID)
		env->rbx = trap->regs.ebx;
}

/*
 * QEMU resets an APIC after the model's own reset. So the mode is set when the guest first asks for
 * it, as it must before it uses the APIC.
 */
static void enter_x2apic(void)
{
	if (vcpu_enter_x2apic())
		return;
	plugin_complain(
		"x2apic=on needs QEMU 10.0, as in Debian 13, with x2apic=on in its -cpu too");
	_Exit(EXIT_FAILURE); /* QEMU's exit handlers would wait for this vCPU */
}

/*
 * Runs just before the instruction, and does not return if the model executes it. The registers
 * are current because QEMU is about to call a helper of its own.
 */
static void on_trap(G_GNUC_UNUSED unsigned translator, void *data)
{
	const unsigned index = vcpu_running;
	const union trap_site site = { .data = data };
	struct cpu *cpu = &machine.cpus[index];
	struct qemu_env *env = vcpus[index].env;
	struct trap trap = { .op = site.op,
			     .length = site.length,
			     .ring = site.ring,
			     .regs = { env->rax, env->rbx, env->rcx, env->rdx } };

	pacing |= index != 0;
	watchful = true;
	if (cpu->faults.x2apic && trap.op == OP_RDMSR && trap.regs.ecx == MSR_APIC_BASE)
		enter_x2apic();
	machine.traps += feeding;
	if (!cpu_claims(cpu, &trap)) {
		machine_log(&machine, index, &trap, "foreign");
		return;
	}
	/* Recovers RIP and the flags, and through on_unwound() feeds the block up to here. */
	qemu_unwind(vcpus[index].state, (uintptr_t)__builtin_return_address(0));
	trap.pc = env->rip;

	const enum outcome outcome = cpu_execute(cpu, &trap);

	machine_log(&machine, index, &trap, outcome == COMPLETED ? "ok" : "fault");
	machine_note_refusal(&machine, trap.refused);
	if (cpu_needs_polling(cpu))
		cpu_poll(cpu);
	if (outcome != COMPLETED)
		raise_exception_err(env, outcome, 0);
	store_results(env, &trap);
	if (cpu->simulated || cpu->timeline.hpet.due) /* only fed blocks are polled */
		start_feeding(index);
	cpu_loop_exit_noexc(vcpus[index].state);
}

/*
 * Returns whether @block must not run yet: an interrupt comes first, or one could fall inside it.
 * QEMU's registers are whole only between blocks, so the guest then goes an instruction at a time.
 */
static bool must_turn_back(unsigned index, const struct block *block)
{
	struct cpu *cpu = &machine.cpus[index];
	const unsigned stepping = vcpus[index].stepping;

	feed_complete(&cpu->feed, vcpus[index].env->rip);
	if (cpu_poll(cpu))
		return true;
	if (stepping && !timeline_is_near(cpu, stepping))
		vcpu_step(&vcpus[index].stepping, 0);
	if (vcpus[index].stepping || block->count == 1 || !timeline_is_near(cpu, block->count))
		return false;
	vcpu_step(&vcpus[index].stepping, block->count);
	return true;
}

/* QEMU goes on to the next vCPU when one exits. */
static void keep_pace(G_GNUC_UNUSED unsigned translator, G_GNUC_UNUSED void *data)
{
	const unsigned index = vcpu_running;
	struct cpu *cpu = &machine.cpus[index];

	feed_complete(&cpu->feed, vcpus[index].env->rip);
	if (pacer_admits(&machine.pacer, cpu))
		return;
	cpu_exit(vcpus[index].state);
	cpu_loop_exit_noexc(vcpus[index].state);
}

/* QEMU gives a REP instruction one round less when it steps, so that ends the stepping at once. */
static void step_through_rewrite(const struct block *block)
{
	vcpu_step(&rewriting, block->repeats ? 0 : rewriting - 1);
	if (block->repeats)
		cpu_loop_exit_noexc(vcpus[vcpu_running].state);
}

HOT void enter_block(const struct block *block)
{
	struct cpu *cpu = &machine.cpus[vcpu_running];

	/* QEMU reuses a block at every alias of its page, so only RIP says where it runs now. */
	if (cpu->simulated) {
		feed_enter(&cpu->feed, block, vcpus[vcpu_running].env->rip);
		return;
	}
	machine.unsimulated_instructions += block->count;
	cpu->unseen.tlb_flush |= block->flushes_tlb;
}

static APART void enter_watchfully(const struct block *block)
{
	const unsigned index = vcpu_running;
	const bool polled = cpu_needs_polling(&machine.cpus[index]) || vcpus[index].stepping;

	watchful = polled || rewriting || machine.cpu_count > 1;
	if (rewriting)
		step_through_rewrite(block);
	if (pacing)
		keep_pace(index, NULL);
	if (polled && must_turn_back(index, block))
		cpu_loop_exit_noexc(vcpus[index].state);
	enter_block(block);
}

static void on_block(G_GNUC_UNUSED unsigned translator, void *block)
{
	if (watchful)
		enter_watchfully(block);
	else
		enter_block(block);
}

static APART void report_access(struct feed *feed, uint32_t info, uint64_t vaddr, unsigned position)
{
	const struct sim_access access = {
		.vaddr = vaddr,
		.paddr = vcpu_physical_address(vcpu_running, info, vaddr),
		.size = qemu_access_size(info),
		.store = qemu_access_is_store(info),
	};

	feed_access(feed, position, access);
}

static void on_access(G_GNUC_UNUSED unsigned translator, uint32_t info, uint64_t vaddr,
		      void *position)
{
	struct cpu *cpu = &machine.cpus[vcpu_running];

	if (cpu->feed.block)
		report_access(&cpu->feed, info, vaddr, GPOINTER_TO_UINT(position));
	else
		cpu->unseen.stores += qemu_access_is_store(info);
}

static void on_unwound(unsigned index, uint64_t pc)
{
	feed_abandon(&machine.cpus[index].feed, pc);
}

static void on_exception(unsigned index, uint64_t pc)
{
	feed_exception(&machine.cpus[index].feed, pc);
	lbr_before_interrupt(&machine.cpus[index], pc);
}

/* A block is still being fed only if it ends in INT n, which is a branch of its own. */
static void on_delivered(unsigned index, uint64_t pc)
{
	if (!machine.cpus[index].feed.block)
		lbr_after_interrupt(&machine.cpus[index], pc);
}

static void on_interrupt(unsigned index, uint64_t pc)
{
	struct cpu *cpu = &machine.cpus[index];

	feed_complete(&cpu->feed, pc);
	if (cpu_needs_polling(cpu))
		cpu_poll(cpu);
	lbr_before_interrupt(cpu, pc);
}

static void on_interrupted(unsigned index, uint64_t pc)
{
	cpu_interrupted(&machine.cpus[index], pc);
}

const struct vcpu_hooks execution_hooks = { on_unwound, on_exception, on_delivered, on_interrupt,
					    on_interrupted };

/*
 * On finding that an instruction crosses into the next page, QEMU 7.2 leaves it for the next
 * block, but still lists the bytes that it has read as the last instruction of this one.
 */
static bool is_fragment(const struct code *code)
{
	ZydisDecoder decoder;
	ZydisDecodedInstruction insn;

	if (code->address % PAGE_SIZE <= PAGE_SIZE - ZYDIS_MAX_INSTRUCTION_LENGTH)
		return false;
	ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
	return ZydisDecoderDecodeInstruction(&decoder, NULL, code->bytes, code->size, &insn) ==
	       ZYDIS_STATUS_NO_MORE_DATA;
}

/* The bytes that @code points to last until the next call. */
static unsigned read_block(const struct qemu_plugin_tb *tb, struct code *code)
{
	static uint8_t bytes[QEMU_MAX_INSNS][ZYDIS_MAX_INSTRUCTION_LENGTH];
	const unsigned count = qemu_plugin_tb_n_insns(tb);

	for (unsigned i = 0; i < count; i++) {
		const struct qemu_plugin_insn *insn = qemu_plugin_tb_get_insn(tb, i);
		const size_t size = MIN(qemu_plugin_insn_size(insn), sizeof(bytes[i]));

		qemu_copy_insn(insn, bytes[i], size);
		code[i] = (struct code){ bytes[i], size, qemu_plugin_insn_vaddr(insn) };
	}
	return count > 1 && is_fragment(&code[count - 1]) ? count - 1 : count;
}

static void on_halt(G_GNUC_UNUSED unsigned translator, G_GNUC_UNUSED void *data)
{
	timeline_halt(&machine.cpus[vcpu_running]);
}

/* Only HLT and MWAIT in ring 0. Their last bytes spare most instructions the decoding. */
static void add_halt(struct qemu_plugin_insn *insn, const struct code *code)
{
	ZydisDecoder decoder;
	ZydisDecodedInstruction decoded;

	if (!code->size ||
	    (code->bytes[code->size - 1] != 0xf4 && code->bytes[code->size - 1] != 0xc9))
		return;
	ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
	if (ZYAN_SUCCESS(ZydisDecoderDecodeInstruction(&decoder, NULL, code->bytes, code->size,
						       &decoded)) &&
	    (decoded.mnemonic == ZYDIS_MNEMONIC_HLT || decoded.mnemonic == ZYDIS_MNEMONIC_MWAIT) &&
	    !vcpu_translation_ring())
		qemu_plugin_register_vcpu_insn_exec_cb(insn, on_halt, QEMU_PLUGIN_CB_NO_REGS, NULL);
}

static void add_trap(struct qemu_plugin_insn *insn, const struct code *code)
{
	union trap_site site = { .data = NULL };

	site.op = op_of(code->bytes, code->size);
	if (site.op == OP_NONE)
		return;
	site.length = code->size;
	site.ring = vcpu_translation_ring();
	qemu_plugin_register_vcpu_insn_exec_cb(insn, on_trap, QEMU_PLUGIN_CB_RW_REGS, site.data);
}

/* Whether this is the block that was translated last, or the one before. */
static bool is_rewritten(uint64_t address, unsigned count)
{
	static struct extent {
		uint64_t address;
		unsigned count;
	} recent[2];
	const bool found = (recent[0].address == address && recent[0].count == count) ||
			   (recent[1].address == address && recent[1].count == count);

	recent[1] = recent[0];
	recent[0] = (struct extent){ address, count };
	return found;
}

static void on_line_control(G_GNUC_UNUSED unsigned translator, void *site)
{
	flush_run(&machine.cpus[vcpu_running].feed, (union flush_site){ .data = site },
		  vcpus[vcpu_running].env->general);
}

/* Runs before on_block(), and starts @block again an instruction at a time. */
static void step_through_flushes(G_GNUC_UNUSED unsigned translator, void *block)
{
	const struct cpu *cpu = &machine.cpus[vcpu_running];

	if (!cpu->simulated || !sim_follows_lines(cpu->pmu.sim))
		return;
	vcpu_step(&rewriting, ((const struct block *)block)->count);
	watchful = true;
	cpu_loop_exit_noexc(vcpus[vcpu_running].state);
}

static void add_line_controls(struct qemu_plugin_tb *tb, const struct code *code,
			      const struct block *block)
{
	if (flush_needs_stepping(block))
		qemu_plugin_register_vcpu_tb_exec_cb(tb, step_through_flushes,
						     QEMU_PLUGIN_CB_NO_REGS, (void *)block);
	for (unsigned i = 0; i < block->count; i++)
		if (sim_line_control(block->insns[i].decoded))
			qemu_plugin_register_vcpu_insn_exec_cb(
				qemu_plugin_tb_get_insn(tb, i), on_line_control,
				QEMU_PLUGIN_CB_RW_REGS,
				flush_site(code[i].bytes, code[i].size, i).data);
}

static void add_feed(struct qemu_plugin_tb *tb, const struct code *code, unsigned count)
{
	const struct block *block =
		machine_add_block(&machine, code, count, vcpu_translation_ring());

	if (is_rewritten(code->address, count)) {
		vcpu_step(&rewriting, REWRITING_STEPS);
		watchful = true;
	}
	add_line_controls(tb, code, block);
	qemu_plugin_register_vcpu_tb_exec_cb(tb, on_block, QEMU_PLUGIN_CB_NO_REGS, (void *)block);
	for (unsigned i = 0; i < count; i++)
		qemu_plugin_register_vcpu_mem_cb(qemu_plugin_tb_get_insn(tb, i), on_access,
						 QEMU_PLUGIN_CB_NO_REGS, QEMU_PLUGIN_MEM_RW,
						 GUINT_TO_POINTER(i));
}

static void on_translate(G_GNUC_UNUSED uint64_t id, struct qemu_plugin_tb *tb)
{
	struct code code[QEMU_MAX_INSNS];
	const unsigned count = read_block(tb, code);

	for (unsigned i = 0; i < count; i++) {
		add_trap(qemu_plugin_tb_get_insn(tb, i), &code[i]);
		add_halt(qemu_plugin_tb_get_insn(tb, i), &code[i]);
	}
	if (feeding && count)
		add_feed(tb, code, count);
	else if (pacing)
		qemu_plugin_register_vcpu_tb_exec_cb(tb, keep_pace, QEMU_PLUGIN_CB_NO_REGS, NULL);
}

/* QEMU has thrown its translations away, and every vCPU stands between two blocks. */
static void on_flush(G_GNUC_UNUSED uint64_t id)
{
	for (unsigned i = 0; i < machine.cpu_count; i++)
		if (vcpus[i].env)
			feed_complete(&machine.cpus[i].feed, vcpus[i].env->rip);
	machine_drop_blocks(&machine);
	old_blocks_flushed = feeding;
}

void execution_register(uint64_t id)
{
	qemu_plugin_register_vcpu_tb_trans_cb(id, on_translate);
	qemu_plugin_register_flush_cb(id, on_flush);
}

void execution_poll_soon(void)
{
	watchful = true;
}
