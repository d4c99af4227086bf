# One target a folder: a folder's sources, subfolders included, are found rather than listed.

# Adds each child of `parent` that has a CMakeLists.txt.
function(ks_add_folders parent)
    file(GLOB lists CONFIGURE_DEPENDS "${PROJECT_SOURCE_DIR}/${parent}/*/CMakeLists.txt")
    foreach(list IN LISTS lists)
        get_filename_component(folder "${list}" DIRECTORY)
        add_subdirectory("${folder}")
    endforeach()
endfunction()

function(ks_folder_sources variable)
    file(GLOB_RECURSE sources CONFIGURE_DEPENDS "${CMAKE_CURRENT_SOURCE_DIR}/*.cpp" "${CMAKE_CURRENT_SOURCE_DIR}/*.h")
    # A subfolder with a CMakeLists.txt of its own is a target of its own.
    get_directory_property(children SUBDIRECTORIES)
    foreach(child IN LISTS children)
        file(GLOB_RECURSE theirs "${child}/*")
        list(REMOVE_ITEM sources ${theirs})
    endforeach()
    set(${variable} ${sources} PARENT_SCOPE)
endfunction()

# ks_add_library(name [PUBLIC lib...] [PRIVATE lib...]) makes the static library ks_<name>.
function(ks_add_library name)
    cmake_parse_arguments(arg "" "" "PUBLIC;PRIVATE" ${ARGN})
    ks_folder_sources(sources)
    add_library(ks_${name} STATIC ${sources})
    set_target_properties(ks_${name} PROPERTIES LINKER_LANGUAGE CXX)
    target_include_directories(ks_${name} PUBLIC "$<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}>")
    target_link_libraries(ks_${name} PUBLIC ${arg_PUBLIC} PRIVATE ${arg_PRIVATE})
    if(name MATCHES "^ui_") # The window spends its time inside Qt, and this shortens its build.
        target_compile_options(ks_${name} PRIVATE $<$<CONFIG:Release>:-O1>)
    endif()
endfunction()

# ks_add_test(name lib...) makes the test binary tst_<name> from the folder; see tests/support/suite.h.
function(ks_add_test name)
    ks_folder_sources(sources)
    add_executable(tst_${name} ${sources})
    set_target_properties(tst_${name} PROPERTIES AUTOMOC ON RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/tests/bin")
    target_link_libraries(tst_${name} PRIVATE ks_test_support ${ARGN})
    target_compile_options(tst_${name} PRIVATE $<$<CONFIG:Release>:-O0>)
    add_test(NAME ${name} COMMAND tst_${name})
    set_tests_properties(${name} PROPERTIES ENVIRONMENT "QT_QPA_PLATFORM=offscreen" TIMEOUT 600)
endfunction()
