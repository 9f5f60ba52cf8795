// A struct with private fields and a flexible array, which leans on the runtime's platform headers.
#pragma once

#include <clrtypes.h>

#include "cdacdata.h"

struct PatchpointInfo {
  private:
    friend struct ::cdac_data<PatchpointInfo>;
    static const int shift = 1;

    PCODE m_tier0Version;
    uint32_t m_numberOfLocals;
    int32_t m_offsetAndExposureData[];
};

typedef DPTR(struct PatchpointInfo) PTR_PatchpointInfo;
