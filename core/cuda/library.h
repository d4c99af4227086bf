// NVIDIA's libraries are opened at run time and declared here by hand, so that building needs no toolkit.
#pragma once
#include <dlfcn.h>
#include <string>

namespace ks::cuda {
/// It stays loaded for the life of the process.
class Library {
public:
    explicit Library(const std::string& path) : m_handle(::dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL))
    {
        if (m_handle == nullptr)
            m_problem = ::dlerror();
    }

    [[nodiscard]] bool loaded() const { return m_handle != nullptr; }
    /// Why it did not load, or the first required function that it lacks; otherwise empty.
    [[nodiscard]] const std::string& problem() const { return m_problem; }

    template <class Function>
    void bindOptional(Function*& function, const char* name) const
    {
        function = loaded() ? reinterpret_cast<Function*>(::dlsym(m_handle, name)) : nullptr;
    }
    template <class Function>
    void bind(Function*& function, const char* name)
    {
        bindOptional(function, name);
        if (function == nullptr && m_problem.empty())
            m_problem = std::string("it is too old to have ") + name;
    }

private:
    void* m_handle;
    std::string m_problem;
};
} // namespace ks::cuda
