find_library(ZYDIS_LIBRARY Zydis REQUIRED)

pawl_library(pawl_overhead PUBLIC pawl_core PRIVATE ${ZYDIS_LIBRARY})
