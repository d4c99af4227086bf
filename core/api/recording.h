// Running the user's own program, recording the kernels that it launches, and reading that back from a session.
// core/record/recording.h describes each of these, and core/store/recorded_program.h the events, the sites and the
// specialisations. The usual order of calls is:
//
//     Recorder recorder({.command = {"python3", "train.py"}, .output = showText});
//     const RecordingId id = recorder.run(&session).id;        // on a thread of its own; recorder.stop() ends it
//     const Recording recording = readRecording(session, id);  // the timeline, the ranking, the memory, the copies
//     const OpenedLaunch launch = openLaunch(session, id, recording.kernels[0].specialisations[0].index);
//
// Everything here may be called from any thread, and throws Error unless it says otherwise. Only Recorder::run ever
// runs anything. A command that came from a file, a session's RecordedProgram::command included, must be shown to the
// user and agreed to before it is given to a Recorder.
#pragma once
#include "core/record/expressions.h"
#include "core/record/recording.h"

namespace ks::api {
using record::agreeToExpression;
using record::chooseUserPython;
using record::CopyTotal;
using record::EventKind;
using record::kDefaultKeptBytes;
using record::KernelTotal;
using record::MemoryPoint;
using record::NeedlessCopy;
using record::OpenedLaunch;
using record::openLaunch;
using record::placeInProgram;
using record::readProgram;
using record::readRecording;
using record::RecordedEvent;
using record::RecordedProgram;
using record::RecordedSite;
using record::RecordedSpecialisation;
using record::Recorder;
using record::Recording;
using record::RecordingId;
using record::RecordOptions;
using record::Session;
using record::SpecialisationTotal;
using record::unagreedExpressions;
using record::userPython;
} // namespace ks::api
