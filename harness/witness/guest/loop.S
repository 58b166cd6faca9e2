#include <sys/syscall.h>

/* linux/perf_event.h is not for assemblers. */
#define IOC_ENABLE	0x2400
#define IOC_DISABLE	0x2401

/* On the descriptor in %edi. */
.macro	ioctl request
	mov	$SYS_ioctl, %eax
	mov	$\request, %esi
	xor	%edx, %edx
	syscall
.endm

	.text
	.globl	counted_loop, loop_start, loop_end
counted_loop:
	mov	%rsi, %r8
	ioctl	IOC_ENABLE
loop_start:
	dec	%r8
	jnz	loop_start
loop_end:
	ioctl	IOC_DISABLE
	ret

	.globl	counted_nothing
counted_nothing:
	ioctl	IOC_ENABLE
	ioctl	IOC_DISABLE
	ret

	.globl	chase, chased_load
chase:
	mov	%rsi, %r8
	mov	%rdx, %r9
	ioctl	IOC_ENABLE
	mov	%r8, %rcx
	mov	%r9, %rdx
1:	inc	%r8
chased_load:
	mov	(%rdx), %rdx
	inc	%r9
	dec	%rcx
	jnz	1b
	ioctl	IOC_DISABLE
	ret
