// Instruction sets, whose numbers and dependencies differ by target. One lies in the second word.
#pragma once

enum CORINFO_InstructionSet {
    InstructionSet_ILLEGAL = 0,
    InstructionSet_NONE = 127,
#ifdef TARGET_AMD64
    InstructionSet_X86Base = 1,
    InstructionSet_AVX = 2,
    InstructionSet_AVX2 = 70,
#elif defined(TARGET_ARM64)
    InstructionSet_ArmBase = 1,
    InstructionSet_ArmBase_Arm64 = 2,
#endif
};

class CORINFO_InstructionSetFlags
{
    uint64_t words[2] = {};

  public:
    void AddInstructionSet(CORINFO_InstructionSet set)
    {
        words[set / 64] |= 1ULL << set % 64;
    }
    void RemoveInstructionSet(CORINFO_InstructionSet set)
    {
        words[set / 64] &= ~(1ULL << set % 64);
    }
    bool HasInstructionSet(CORINFO_InstructionSet set) const
    {
        return words[set / 64] >> set % 64 & 1;
    }
    void Require(CORINFO_InstructionSet set, CORINFO_InstructionSet needed)
    {
        if (!HasInstructionSet(needed))
            RemoveInstructionSet(set);
    }
};

inline CORINFO_InstructionSetFlags EnsureInstructionSetFlagsAreValid(CORINFO_InstructionSetFlags flags)
{
#ifdef TARGET_AMD64
    flags.Require(InstructionSet_AVX, InstructionSet_X86Base);
    flags.Require(InstructionSet_AVX2, InstructionSet_AVX);
#elif defined(TARGET_ARM64)
    flags.Require(InstructionSet_ArmBase, InstructionSet_ArmBase_Arm64);
    flags.Require(InstructionSet_ArmBase_Arm64, InstructionSet_ArmBase);
#endif
    return flags;
}
