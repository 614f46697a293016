find_library(ZYDIS_LIBRARY Zydis REQUIRED)
find_library(DW_LIBRARY dw REQUIRED)

pawl_library(pawl_overhead PUBLIC pawl_core PRIVATE ${ZYDIS_LIBRARY} ${DW_LIBRARY})
