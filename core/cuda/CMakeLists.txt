ks_add_library(cuda PUBLIC ks_device ks_store PRIVATE ks_data ${CMAKE_DL_LIBS})
