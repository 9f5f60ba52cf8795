// The three interfaces.
#pragma once

#include "corinfo.h"

class CORJIT_FLAGS
{
  public:
    enum CorJitFlag {
        CORJIT_FLAG_CALL_GETJITFLAGS = 0xffffffff,
        CORJIT_FLAG_TIER0 = 26,
#ifdef TARGET_ARM
        CORJIT_FLAG_SOFTFP_ABI = 30,
#endif
    };
    CORJIT_FLAGS(const CORJIT_FLAGS &other);

  private:
    uint64_t corJitFlags;
    CORINFO_InstructionSetFlags instructionSetFlags;
};

class ICorJitInfo : public ICorDynamicInfo
{
  public:
    virtual bool logMsg(unsigned level, const char *format, va_list arguments) = 0;
    virtual bool notifyInstructionSetUsage(CORINFO_InstructionSet set) = 0;
};

class ICorJitCompiler
{
  public:
    virtual void ProcessShutdownWork(ICorStaticInfo *)
    {
    }
    virtual void getVersionIdentifier(GUID *identifier) = 0;
    virtual unsigned getMaxIntrinsicSIMDVectorLength(CORJIT_FLAGS flags) = 0;
};

class ICorJitHost
{
  public:
    virtual int getIntConfigValue(const WCHAR *name, int fallback) = 0;
};
