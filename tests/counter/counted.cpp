// A library for the instruction counter. The functions in assembly take a number and a callback, and their comments
// say how many instructions they execute.
#include <memory>
#include <stdexcept>

asm(R"(
    .intel_syntax noprefix
    .macro function name
        .pushsection .text
        .type \name, @function
    \name:
        .cfi_startproc
    .endm
    .macro exported name
        .globl \name
        function \name
    .endm
    .macro end
        .cfi_endproc
        .popsection
    .endm

    exported sum_to # 2 + 3 n
        xor eax, eax
    1:  add rax, rdi
        dec rdi
        jnz 1b
        ret
    end

    exported short_loop # 5 + 2 n, and 4 for 0
        mov rcx, rdi
        mov eax, 0
        jrcxz 2f
    1:  lea rax, [rax + 2]
        loop 1b
        nop
    2:  ret
    end

    # Carries flags, rax, rcx and a value below the stack through blocks and a jump table. 14 for 0, 15 for 1.
    exported keeps_state
        mov qword ptr [rsp - 8], 1000
        mov eax, 100
        mov ecx, 10
        lea r9, [rip + 4f]
        cmp rdi, 1
        jmp 1f
    1:  jo 3f
        notrack jmp [r9 + 8 * rdi]
    2:  lea rax, [rax + 5]
    3:  adc rax, rcx
        add rax, [rsp - 8]
        mov dword ptr [rip + 5f], 20000
        add eax, [rip + 5f]
        nop
        ret
        .data
    4:  .quad 3b, 2b
    5:  .long 0
        .text
    end

    function _ZN6Hidden5twiceEl # 2
        lea rax, [rdi + rdi]
        ret
    end

    exported calls # 9 of its own, then 2 in twice() for each of 2 calls, and the callback's
        push rsi
        .cfi_adjust_cfa_offset 8
        call _ZN6Hidden5twiceEl
        mov rdi, rax
        lea rax, [rip + _ZN6Hidden5twiceEl]
        call rax
        mov rdi, rax
        call [rsp]
        pop rsi
        .cfi_adjust_cfa_offset -8
        ret
    end

    exported faults
        mov rax, [rdi]
        ret
    end
    .att_syntax
)");

using callback = long (*)(long);

extern "C" {
long calls(long number, callback back);

__attribute__((visibility("default"))) long throws(long number)
{
    throw std::length_error(std::string(static_cast<size_t>(number), 'x'));
}

// Adds 1 in a destructor and the length of what was thrown in a handler.
__attribute__((visibility("default"))) long catches(long number, callback back)
{
    volatile long result = 0;
    auto add_one = [](volatile long *total) { *total = *total + 1; };
    try {
        std::unique_ptr<volatile long, decltype(add_one)> guard(&result, add_one);
        calls(number, back);
    } catch (const std::length_error &thrown) {
        return result + static_cast<long>(std::string(thrown.what()).size());
    }
    return -1;
}
}
