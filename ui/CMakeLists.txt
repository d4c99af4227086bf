# In order of use: the widgets come first because they own the precompiled header.
foreach(folder widgets bridge editor arguments inspect data profile program library shell)
    add_subdirectory(${folder})
endforeach()
