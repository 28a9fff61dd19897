// Takes a PC from reset to long mode with AVX-512, and runs the image at 1 MiB.
// The section comes first in the program, which is loaded at 0x8000.

        .section .text
        .code16
        .globl _start
_start: lgdtl   descriptors
        movl    $0x40220, %eax          // CR4: PAE, OSFXSR and OSXSAVE
        movl    %eax, %cr4
        movl    $pages, %eax
        movl    %eax, %cr3
        movl    $0xc0000080, %ecx       // EFER: LME
        rdmsr
        orl     $0x100, %eax
        wrmsr
        movl    $0x80000003, %eax       // CR0: PG, MP and PE
        movl    %eax, %cr0
        ljmpl   $8, $long_mode

        .code64
long_mode:
        movl    $0xe7, %eax             // XCR0: all vector and mask registers
        xorl    %edx, %edx
        xorl    %ecx, %ecx
        xsetbv
// Bochs loads a file into one stretch of its memory, but gives out that memory
// in blocks of 128 KiB as they are first touched. So touch them in order.
        movl    $1 << 20, %esp
0:      movb    (%rsp), %al
        addl    $128 << 10, %esp
        cmpl    $64 << 20, %esp
        jb      0b
        ldmxcsr flushing
        movl    $1 << 20, %edi
        movl    $32 << 20, %esi
        call    runImage
        xchgw   %bx, %bx                // Bochs's breakpoint

flushing:
        .long   0x9f80                  // as the runtime sets it
descriptors:
        .word   15
        .long   1f
1:      .quad   0, 0x00209a0000000000   // none, and 64-bit code

// The first 64 MiB map to themselves, in pages of 2 MiB.
        .balign 4096, 0
pages:  .quad   2f + 3
        .balign 4096, 0
2:      .quad   3f + 3
        .balign 4096, 0
3:      .set    page, 0
        .rept   32
        .quad   page << 21 | 0x83
        .set    page, page + 1
        .endr
        .balign 4096, 0
