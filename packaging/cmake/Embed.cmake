# ks_embed_text(target file) lets the target's sources write  #include "embedded/<file name>.inc"  where a string
# literal belongs. `file` is relative to the current folder; editing it runs CMake again.
function(ks_embed_text target file)
    get_filename_component(name "${file}" NAME)
    file(READ "${CMAKE_CURRENT_SOURCE_DIR}/${file}" text)
    file(CONFIGURE OUTPUT "${CMAKE_CURRENT_BINARY_DIR}/embedded/${name}.inc" CONTENT "R\"embedded(@text@)embedded\"\n" @ONLY)
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${file}")
    target_include_directories(${target} PRIVATE "${CMAKE_CURRENT_BINARY_DIR}")
endfunction()
