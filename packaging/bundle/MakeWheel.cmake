# CPack runs this on the same staged tree as the command line's tarball. pip puts a wheel's scripts into an environment's
# bin and its data beside that, so the programs find their libraries and the Python package as they do in the tarball.
cmake_policy(VERSION 3.22)
set(stage "${CPACK_TEMPORARY_DIRECTORY}")
set(wheel "${CPACK_TOPLEVEL_DIRECTORY}/wheel")
set(stem "${wheel}/kernelsmith-${CPACK_PACKAGE_VERSION}")
file(COPY "${stage}/bin/" DESTINATION "${stem}.data/scripts")
file(COPY "${stage}/lib" "${stage}/share" DESTINATION "${stem}.data/data")

# The programs need a glibc as new as the builder's, and the tag tells pip so.
execute_process(COMMAND getconf GNU_LIBC_VERSION OUTPUT_VARIABLE glibc COMMAND_ERROR_IS_FATAL ANY)
string(REGEX REPLACE "glibc ([0-9]+)\\.([0-9]+).*" "\\1_\\2" glibc "${glibc}")
file(WRITE "${stem}.dist-info/WHEEL" "Wheel-Version: 1.0
Generator: make-package
Root-Is-Purelib: false
Tag: py3-none-manylinux_${glibc}_${CPACK_KS_PROCESSOR}
")
file(WRITE "${stem}.dist-info/METADATA" "Metadata-Version: 2.1
Name: kernelsmith
Version: ${CPACK_PACKAGE_VERSION}
Summary: ${CPACK_PACKAGE_DESCRIPTION_SUMMARY}, from a terminal
License: MIT; share/doc/kernelsmith has the notices of the libraries that come with it
Requires-Dist: numpy
")
execute_process(COMMAND /usr/bin/python3 -m wheel pack "${wheel}" --dest-dir "${KS_WHEEL_FOLDER}" COMMAND_ERROR_IS_FATAL ANY)
