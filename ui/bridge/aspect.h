#pragma once
#include <QFlags>
#include <cstdint>

namespace ks::ui {
/// What changed. The first group belongs to a document, and all of it changes when another becomes current.
enum class Aspect : std::uint16_t {
    Text = 1 << 0,
    File = 1 << 1, ///< Its name, whether it is saved, or whether the disk's copy conflicts with it.
    Setup = 1 << 2,
    SetupEdit = 1 << 3, ///< With Setup, when the user made the change.
    Analysis = 1 << 4,
    Compile = 1 << 5,
    Run = 1 << 6,
    Trace = 1 << 7,

    Devices = 1 << 8,
    Activity = 1 << 9,
    Session = 1 << 10,
    Sweep = 1 << 11,
    Program = 1 << 12, ///< The recording that is shown.
    Tune = 1 << 13,
};
Q_DECLARE_FLAGS(Aspects, Aspect)
Q_DECLARE_OPERATORS_FOR_FLAGS(Aspects)

inline constexpr Aspects kProblemAspects = Aspect::Analysis | Aspect::Compile | Aspect::Run;
inline constexpr Aspects kDocumentAspects =
    kProblemAspects | Aspect::Text | Aspect::File | Aspect::Setup | Aspect::Trace | Aspect::Tune;
} // namespace ks::ui
