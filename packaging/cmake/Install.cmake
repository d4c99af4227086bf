# The programs, and what is installed with them.
configure_file(packaging/scripts/ksmith-fetch-cuda bin/ksmith-fetch-cuda COPYONLY)

add_custom_target(programs)
foreach(program ksmith ksmith-worker kernelsmith)
    if(TARGET ${program})
        add_dependencies(programs ${program})
    endif()
endforeach()
