<?xml version="1.0" encoding="UTF-8"?>
<component type="desktop-application">
  <id>app.kernelsmith.Kernelsmith</id>
  <name>Kernelsmith</name>
  <summary>Write, check, profile and export GPU kernels</summary>
  <metadata_license>MIT</metadata_license>
  <project_license>GPL-3.0-only AND MIT</project_license>
  <description>
    <p>
      Open a Numba CUDA, CuPy JIT or CUDA C++ kernel, choose its arguments, and see the generated CUDA, whether the
      answer is right, how long it took and what limits it. Then export it to CUDA, CMake, CuPy or PyTorch.
    </p>
    <p>With no GPU, Python kernels run on a simulator that finds races and indices out of bounds.</p>
  </description>
  <launchable type="desktop-id">kernelsmith.desktop</launchable>
  <provides>
    <binary>kernelsmith</binary>
    <binary>ksmith</binary>
    <mediatype>application/x-kernelsmith-session</mediatype>
  </provides>
  <content_rating type="oars-1.1"/>
</component>
