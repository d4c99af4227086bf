# Libraries built with a sanitiser do not link into a plain program.
if(NOT KS_SANITIZE)
    add_test(NAME install COMMAND bash "${CMAKE_CURRENT_SOURCE_DIR}/check_install.sh" "${PROJECT_SOURCE_DIR}"
                                       "${PROJECT_BINARY_DIR}" "${CMAKE_CXX_COMPILER}")
endif()
