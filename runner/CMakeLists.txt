find_package(EXPAT REQUIRED)

pawl_library(pawl_runner PUBLIC pawl_core pawl_overhead PRIVATE EXPAT::EXPAT)
