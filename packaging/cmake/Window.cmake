# What the targets under ui/ share.

# Debian's QScintilla ships no CMake or pkg-config file.
find_path(KS_QSCINTILLA_INCLUDE_DIR Qsci/qsciscintilla.h PATH_SUFFIXES qt6 REQUIRED)
find_library(KS_QSCINTILLA_LIBRARY qscintilla2_qt6 REQUIRED)
add_library(QScintilla::QScintilla UNKNOWN IMPORTED)
set_target_properties(QScintilla::QScintilla PROPERTIES
    IMPORTED_LOCATION "${KS_QSCINTILLA_LIBRARY}"
    INTERFACE_INCLUDE_DIRECTORIES "${KS_QSCINTILLA_INCLUDE_DIR}")
find_package(Qt6 REQUIRED COMPONENTS DBus)

# ks_add_ui_library(name lib...) makes ks_ui_<name>. All link the same Qt modules, and so are compiled with the same
# macros, which lets them share the precompiled header of ks_ui_widgets.
function(ks_add_ui_library name)
    ks_add_library(ui_${name} PUBLIC Qt6::Widgets Qt6::Charts Qt6::Svg Qt6::DBus QScintilla::QScintilla ${ARGN})
    # Qt's templates cost more to compile than a folder's own code, so each folder is compiled as one unit.
    set_target_properties(ks_ui_${name} PROPERTIES
        AUTOMOC ON AUTOGEN_ORIGIN_DEPENDS OFF UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
    if(NOT name STREQUAL "widgets")
        target_precompile_headers(ks_ui_${name} REUSE_FROM ks_ui_widgets)
    endif()
endfunction()
