// The queries, and the types that they use.
#pragma once

#include <specstrings.h>

#include "corinfoinstructionset.h"
#include "jiteeversionguid.h"

typedef struct CORINFO_CLASS_STRUCT_ *CORINFO_CLASS_HANDLE;
typedef struct CORINFO_METHOD_STRUCT_ *CORINFO_METHOD_HANDLE;
typedef struct CORINFO_ARG_LIST_STRUCT_ *CORINFO_ARG_LIST_HANDLE;
typedef struct CORINFO_GENERIC_STRUCT_ *CORINFO_GENERIC_HANDLE;
struct PatchpointInfo;

enum CorInfoType {
    CORINFO_TYPE_UNDEF,
    CORINFO_TYPE_VOID
};
enum CorInfoFlag {
    CORINFO_FLG_STATIC = 8,
    CORINFO_FLG_UNSAFE_VALUECLASS = 0x80000000
};
enum CorInfoInline {
    INLINE_PASS = 0,
    INLINE_CHECKED = 200,
    INLINE_NEVER = -2
};
enum class Width : uint8_t {
    Narrow,
    Wide
};
enum Unreached {
    UNREACHED
};

struct CORINFO_SIG_INFO {
    CORINFO_CLASS_HANDLE retTypeClass;
    CorInfoType retType : 8;
    unsigned flags : 8;
    unsigned numArgs : 16;
    CORINFO_ARG_LIST_HANDLE args;
    const BYTE *pSig;
};

struct CORINFO_CONST_LOOKUP {
    Width widths[3];
    union {
        CORINFO_GENERIC_HANDLE handle;
        void *addr;
    };
};

struct CORINFO_EE_INFO {
    struct InlinedCallFrameInfo {
        unsigned size;
    } inlinedCallFrameInfo;
    size_t osPageSize;
    CORINFO_CONST_LOOKUP cells[2];
};

class ICorDebugInfo
{
  public:
    struct VarLoc {
        unsigned vlType;
        union {
            unsigned vlReg;
            unsigned vlRegStk[3];
            void *vlMemory;
        };
    };
};

class ICorStaticInfo
{
  public:
    virtual CorInfoInline canInline(CORINFO_METHOD_HANDLE caller, CORINFO_METHOD_HANDLE callee) = 0;
    virtual void getMethodSig(CORINFO_METHOD_HANDLE method, _Out_ CORINFO_SIG_INFO *signature) = 0;
    int notVirtual();
    virtual int getStringLiteral(char16_t *buffer, const char **name) = 0;
    virtual bool runWithErrorTrap(void (*function)(void *), void *parameter) = 0;
    virtual void getEEInfo(CORINFO_EE_INFO *info) = 0;
};

class ICorDynamicInfo : public ICorStaticInfo
{
  public:
    virtual PatchpointInfo *getOSRInfo() = 0;
    virtual void setVars(ICorDebugInfo::VarLoc *locations, uint32_t count) = 0;
};

#define IMAGE_REL_BASED_REL32 0x10
#define IMAGE_REL_TLSGD (0x100 + 5)
