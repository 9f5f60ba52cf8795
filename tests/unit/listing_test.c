// Listings of each target, as text.
#include "diff/listing/machine.h"
#include "diff/listing/render.h"
#include "diff/listing/x64_length.h"
#include "diff/relocation/relocation.h"
#include "support/random.h"
#include "tests/unit/helpers/outputs.h"
#include "tests/unit/helpers/testing.h"

#define CODE UINT64_C(0x40000000)
#define DATA UINT64_C(0x40002000)

static const char *text_of(const struct output *output)
{
    struct buffer out = {0};
    render_listing(&out, listed(output), false);
    const char *text = arena_string(&test_arena, buffer_string(&out));
    buffer_free(&out);
    return text;
}

TEST(x64_names_labels_and_data)
{
    struct output *output = output_of(ARCHITECTURE_X64, CODE,
                                      "48bf 0000020000000000 e8 00000000 833d 00000000 00 7408 f20f1005 00000000"
                                      "ff15 00000000 b8 00000500 e9 00000000");
    add_block(output, BLOCK_COLD_CODE, CODE + 0x100, "c3");
    add_block(output, BLOCK_DATA, DATA, "000000000000f03f 0000000000000000");
    add_relocation(output, 0, 11, RELOCATION_RELATIVE32, NAMED_HELPER, 0);
    add_relocation(output, 0, 17, RELOCATION_RELATIVE32, NAMED_METHOD, -1);
    add_relocation(output, 0, 28, RELOCATION_RELATIVE32, DATA, 0);
    add_relocation(output, 0, 34, RELOCATION_RELATIVE32, 0x7777, 0);
    add_relocation(output, 0, 44, RELOCATION_RELATIVE32, CODE + 0x100, 0);
    assert_string_equal(text_of(output), "  mov rdi, \"two\\x0Alines\"\n"
                                         "  call CORINFO_HELP_NEWSFAST\n"
                                         "  cmp dword ptr [C:M], 0\n"
                                         "  je L1\n"
                                         "  movsd xmm0, qword ptr [data+0x0]\n"
                                         "L1:\n"
                                         "  call qword ptr [0x7777]\n"
                                         "  mov eax, 0x50000\n"
                                         "  jmp L2\n"
                                         "; cold code\n"
                                         "L2:\n"
                                         "  ret\n"
                                         "data:\n"
                                         "  0000  .quad 0x3ff0000000000000 ; 1\n");
    assert_int_equal(output_instruction_count(output), 9);
    output->ahead_of_time = true;
    assert_contains(text_of(output), "mov rdi, 0x20000\n");
}

TEST(x64_jump_tables_are_labels)
{
    struct output *output =
        output_of(ARCHITECTURE_X64, CODE, "55 488d0d 00000000 8b0c81 488d15 efffffff 4801d1 ffe1 90 c3");
    add_block(output, BLOCK_DATA, DATA, "17000000 16000000");
    add_relocation(output, 0, 4, RELOCATION_RELATIVE32, DATA, 0);
    assert_contains(text_of(output), "L1:\n  lea rcx, [data+0x0]\n");
    assert_contains(text_of(output), "L2:\n  nop\nL3:\n  ret\ndata:\n  0000  .long L3 - L1\n  0004  .long L2 - L1\n");
}

TEST(decoding_goes_on_after_what_capstone_lacks)
{
    // An APX add with three operands, a REX2 move of 64 bits, and an FP16 add from memory.
    const char *text = text_of(
        output_of(ARCHITECTURE_X64, CODE, "62f46c18 81c1 c3c3c3c3 d518 b8 c3c3c3c3c3c3c3c3 62f57c08 584424c3 c3"));
    assert_contains(text,
                    "  .undecoded 0x62 0xf5 0x7c 0x08 0x58 0x44 0x24 0xc3\n  ret\n; 29 bytes could not be decoded\n");
    assert_string_equal(text_of(output_of(ARCHITECTURE_ARM64, CODE, "ffffffff c0035fd6 01")),
                        "  .undecoded 0xff 0xff 0xff 0xff\n  ret\n  .undecoded 0x01\n; 5 bytes could not be decoded\n");
}

TEST(arm64_constants_after_the_code_are_data)
{
    struct output *output =
        output_of(ARCHITECTURE_ARM64, CODE, "0b000090 6b010091 00000094 40001836 4000005c c0035fd6 ffffffffffffffff");
    output->ahead_of_time = true;
    add_relocation(output, 0, 0, RELOCATION_ARM64_PAGE21, NAMED_METHOD, 8);
    add_relocation(output, 0, 4, RELOCATION_ARM64_LOW12_ADD, NAMED_METHOD, 8);
    add_relocation(output, 0, 8, RELOCATION_ARM64_BRANCH26, NAMED_HELPER, 0);
    assert_contains(text_of(output), "ldr d0, L2\nL1:\n  ret\nL2:\n  .quad 0xffffffffffffffff");
    output->blocks.items[0].size = output->blocks.items[0].allocated = 24;
    add_block(output, BLOCK_DATA, CODE + 24, "ffffffffffffffff");
    assert_string_equal(text_of(output), "  adrp x11, page(C:M+8)\n"
                                         "  add x11, x11, low12(C:M+8)\n"
                                         "  bl CORINFO_HELP_NEWSFAST\n"
                                         "  tbz w0, #3, L1\n"
                                         "  ldr d0, data+0x0\n"
                                         "L1:\n"
                                         "  ret\n"
                                         "data:\n"
                                         "  0000  .quad 0xffffffffffffffff ; -nan\n");
    assert_int_equal(output_instruction_count(output), 6);
}

TEST(arm64_reads_as_the_jit_writes_it)
{
    assert_string_equal(text_of(output_of(ARCHITECTURE_ARM64, CODE, "fd7bbfa9 a01f40b9 ff075db8 20058052")),
                        "  stp fp, lr, [sp, #-0x10]!\n  ldr w0, [fp, #0x1c]\n  ldr wzr, [sp], #-0x30\n"
                        "  mov w0, #0x29\n");
}

TEST(arm64_pairs_without_relocations_find_their_data)
{
    struct output *output = output_of(ARCHITECTURE_ARM64, CODE, "010000d0 200040fd");
    add_block(output, BLOCK_DATA, DATA, "0000000000000040");
    assert_string_equal(text_of(output), "  adrp x1, page(data+0x0)\n  ldr d0, [x1, low12(data+0x0)]\n"
                                         "data:\n  0000  .quad 0x4000000000000000 ; 2\n");
}

TEST(thumb_blocks_pools_and_tables)
{
    struct output *output = output_of(ARCHITECTURE_ARM32, CODE,
                                      "40f20003 c0f20003 0cbf 0120 0020 08b1 00f000f8 0148 f3e7 ffffffff 7047 08bf");
    add_block(output, BLOCK_COLD_CODE, CODE + 0x100, "8818");
    add_block(output, BLOCK_DATA, DATA, "00000000");
    output->blocks.items[0].bytes[20] = 0;
    add_relocation(output, 0, 0, RELOCATION_THUMB_MOV32, DATA, 0);
    add_relocation(output, 0, 16, RELOCATION_THUMB_BRANCH24, NAMED_METHOD, 0);
    add_relocation(output, 2, 0, RELOCATION_ABSOLUTE32, CODE + 29, 0);
    assert_string_equal(text_of(output), "L1:\n"
                                         "  movw r3, low16(data+0x0)\n"
                                         "  movt r3, high16(data+0x0)\n"
                                         "  ite eq\n"
                                         "  moveq r0, #1\n"
                                         "  movne r0, #0\n"
                                         "  cbz r0, L2\n"
                                         "  bl C:M\n"
                                         "L2:\n"
                                         "  ldr r0, L3\n"
                                         "  b L1\n"
                                         "L3:\n"
                                         "  .long 0xffffffff ; -nan\n"
                                         "L4:\n"
                                         "  bx lr\n"
                                         "  it eq\n"
                                         "; cold code\n"
                                         "  adds r0, r1, r2\n"
                                         "data:\n"
                                         "  0000  .long L4\n");
}

TEST(text_does_not_depend_on_placement_or_patching)
{
    uint64_t seed = 3;
    for (unsigned round = 0; round < 150; round++) {
        struct output *output = random_output(ARCHITECTURE_X64 + round % 3, &seed);
        const char *before = text_of(output);
        assert_null(strstr(before, "undecoded"));
        for (uint32_t i = 0; i < output->blocks.count; i++)
            move_block(output, i, output->blocks.items[i].address + (i + 1) * UINT64_C(0x1234560));
        struct error error;
        assert_true(output_relocate(output, NULL, &test_arena, &error));
        assert_string_equal(text_of(output), before);
    }
}

// No JIT emits these, and processors or manuals disagree with capstone on their lengths.
static bool is_exotic(const cs_insn *instruction)
{
    return strstr(instruction->op_str, "cr") || strstr(instruction->op_str, "dr") ||
           strncmp(instruction->mnemonic, "xcrypt", 6) == 0 || strncmp(instruction->mnemonic, "xsha", 4) == 0 ||
           word_in(instruction->mnemonic, " ud0 ud1 ud2b xstore montmul extrq insertq ") ||
           (instruction->bytes[0] == 0x66 &&
            (strchr("jc", instruction->mnemonic[0]) || strstr(instruction->mnemonic, "ret")));
}

TEST(x64_lengths_agree_with_capstone)
{
    csh capstone = 0;
    assert_int_equal(cs_open(CS_ARCH_X86, CS_MODE_64, &capstone), CS_ERR_OK);
    cs_insn *instruction = cs_malloc(capstone);
    static const uint8_t leads[] = {0x62, 0xc4, 0xc5, 0x0f, 0x48, 0x66, 0x41};
    size_t compared = 0;
    for (uint64_t seed = 5; compared < 50000;) {
        uint64_t words[2] = {random_next(&seed), random_next(&seed)};
        const uint8_t *bytes = memcpy(words, &leads[random_below(&seed, sizeof leads)], 1);
        size_t size = sizeof words;
        uint64_t address = 0;
        uint32_t length = x64_length(bytes, sizeof words);
        if (!cs_disasm_iter(capstone, &bytes, &size, &address, instruction) || is_exotic(instruction))
            continue;
        compared++;
        if (length != instruction->size)
            fail_msg("%s %s has %u bytes, not %u", instruction->mnemonic, instruction->op_str, instruction->size,
                     length);
    }
    cs_free(instruction, 1);
    cs_close(&capstone);
}

RUN_TESTS(cmocka_unit_test(x64_names_labels_and_data), cmocka_unit_test(x64_jump_tables_are_labels),
          cmocka_unit_test(decoding_goes_on_after_what_capstone_lacks),
          cmocka_unit_test(arm64_constants_after_the_code_are_data), cmocka_unit_test(arm64_reads_as_the_jit_writes_it),
          cmocka_unit_test(arm64_pairs_without_relocations_find_their_data),
          cmocka_unit_test(thumb_blocks_pools_and_tables),
          cmocka_unit_test(text_does_not_depend_on_placement_or_patching),
          cmocka_unit_test(x64_lengths_agree_with_capstone))
