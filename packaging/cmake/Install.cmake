# What is installed, in three components: cli, window and library.
include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

configure_file(packaging/scripts/ksmith-fetch-cuda bin/ksmith-fetch-cuda COPYONLY)
add_custom_target(programs)

# The page takes its options from the built program's --help, so that the two cannot disagree.
function(ks_install_manual program component)
    set(page "${PROJECT_BINARY_DIR}/man/${program}.1")
    install(CODE "execute_process(COMMAND python3 [[${PROJECT_SOURCE_DIR}/packaging/man/write_page.py]]
                      [[${PROJECT_SOURCE_DIR}/packaging/man/${program}.1]] [[${PROJECT_BINARY_DIR}/bin/${program}]] [[${page}]]
                      COMMAND_ERROR_IS_FATAL ANY)" COMPONENT ${component})
    install(FILES "${page}" DESTINATION "${CMAKE_INSTALL_MANDIR}/man1" COMPONENT ${component})
endfunction()

function(ks_install_program program component)
    add_dependencies(programs ${program})
    # A tarball keeps its libraries there. Unlike the newer RUNPATH, an RPATH also serves those libraries' own needs.
    set_target_properties(${program} PROPERTIES
        INSTALL_RPATH "$ORIGIN/../lib/kernelsmith" INSTALL_RPATH_USE_LINK_PATH ON BUILD_WITH_INSTALL_RPATH ON)
    target_link_options(${program} PRIVATE LINKER:--disable-new-dtags)
    install(TARGETS ${program} COMPONENT ${component})
    ks_install_manual(${program} ${component})
endfunction()

set(completions "${CMAKE_INSTALL_DATADIR}/bash-completion/completions")
set(CMAKE_INSTALL_DOCDIR "${CMAKE_INSTALL_DATADIR}/doc/kernelsmith")

ks_install_program(ksmith cli)
ks_install_program(ksmith-worker cli)
install(PROGRAMS packaging/scripts/ksmith-fetch-cuda TYPE BIN COMPONENT cli)
ks_install_manual(ksmith-fetch-cuda cli)
install(FILES packaging/scripts/ksmith-completion DESTINATION "${completions}" RENAME ksmith COMPONENT cli)
# `ksmith record` looks for its Python package at this place beside bin, in the build tree too.
install(DIRECTORY app/python DESTINATION share/kernelsmith COMPONENT cli PATTERN __pycache__ EXCLUDE)
file(MAKE_DIRECTORY "${PROJECT_BINARY_DIR}/share/kernelsmith")
file(CREATE_LINK "${PROJECT_SOURCE_DIR}/app/python" "${PROJECT_BINARY_DIR}/share/kernelsmith/python" SYMBOLIC)
install(FILES LICENSE.md TYPE DOC RENAME copyright COMPONENT cli)
install(DIRECTORY packaging/licenses DESTINATION "${CMAKE_INSTALL_DOCDIR}/packaging" COMPONENT cli)

if(TARGET kernelsmith)
    ks_install_program(kernelsmith window)
    install(FILES packaging/scripts/ksmith-completion DESTINATION "${completions}" RENAME kernelsmith COMPONENT window)
    install(FILES packaging/desktop/kernelsmith.desktop
            DESTINATION "${CMAKE_INSTALL_DATADIR}/applications" COMPONENT window)
    install(FILES packaging/desktop/kernelsmith.xml
            DESTINATION "${CMAKE_INSTALL_DATADIR}/mime/packages" COMPONENT window)
    install(FILES packaging/desktop/app.kernelsmith.Kernelsmith.metainfo.xml
            DESTINATION "${CMAKE_INSTALL_DATADIR}/metainfo" COMPONENT window)
    install(FILES resources/icons/kernelsmith.svg
            DESTINATION "${CMAKE_INSTALL_DATADIR}/icons/hicolor/scalable/apps" COMPONENT window)
    install(FILES README.md TYPE DOC COMPONENT window OPTIONAL)
    install(DIRECTORY docs TYPE DOC COMPONENT window)
endif()

# core/api, the static libraries that it is built from, and the headers that its callers may use.
foreach(library api base codegen cost data device export export_driver frontend frontend_cuda ir model passes plan
        prelude record report sema store syntax worker)
    set_target_properties(ks_${library} PROPERTIES EXPORT_NAME ${library})
    install(TARGETS ks_${library} EXPORT KernelsmithTargets
            ARCHIVE DESTINATION "${CMAKE_INSTALL_LIBDIR}/kernelsmith" COMPONENT library
            INCLUDES DESTINATION "${CMAKE_INSTALL_INCLUDEDIR}/kernelsmith")
endforeach()
target_compile_features(ks_api PUBLIC cxx_std_20)
file(GLOB headers CONFIGURE_DEPENDS RELATIVE "${PROJECT_SOURCE_DIR}" core/api/*.h core/base/*.h core/model/*.h)
foreach(header ${headers}
        core/data/arguments.h core/data/array_file.h core/data/compare.h core/data/elements.h core/data/file_io.h
        core/data/source_file.h core/data/summary.h core/export_driver/request.h core/report/runs.h
        core/report/pictures.h
        core/record/expressions.h core/record/recording.h core/store/recorded_program.h
        core/store/run_record.h core/store/session_file.h core/store/setups.h)
    get_filename_component(folder "${header}" DIRECTORY)
    install(FILES "${header}" DESTINATION "${CMAKE_INSTALL_INCLUDEDIR}/kernelsmith/${folder}" COMPONENT library)
endforeach()
set(config_folder "${CMAKE_INSTALL_LIBDIR}/cmake/Kernelsmith")
install(EXPORT KernelsmithTargets NAMESPACE Kernelsmith:: DESTINATION "${config_folder}" COMPONENT library)
write_basic_package_version_file(KernelsmithConfigVersion.cmake COMPATIBILITY SameMajorVersion)
install(FILES packaging/cmake/KernelsmithConfig.cmake "${PROJECT_BINARY_DIR}/KernelsmithConfigVersion.cmake"
        DESTINATION "${config_folder}" COMPONENT library)

set(CPACK_PROJECT_CONFIG_FILE "${CMAKE_CURRENT_LIST_DIR}/Packages.cmake")
set(CPACK_GENERATOR DEB)
set(CPACK_KS_BUILD "${PROJECT_BINARY_DIR}")
set(CPACK_KS_PROCESSOR "${CMAKE_SYSTEM_PROCESSOR}")
set(CPACK_KS_QT_PLUGINS "${QT6_INSTALL_PREFIX}/${QT6_INSTALL_PLUGINS}")
set(CPACK_VERBATIM_VARIABLES ON)
include(CPack)
