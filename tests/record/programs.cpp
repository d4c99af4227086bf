#include "tests/record/programs.h"

#include "tests/support/paths.h"

#include <QJsonArray>
#include <QJsonDocument>
#include <QJsonObject>
#include <QProcess>

namespace ks::test {
std::string Answered::launches() const
{
    QStringList list;
    for (const QJsonValue kernel : json["kernels"].toArray())
        list << QString("%1 %2").arg(kernel["name"].toString()).arg(kernel["launches"].toInt());
    list.sort();
    return list.join(", ").toStdString();
}

Answered askKsmith(std::vector<std::string> arguments)
{
    arguments.insert(arguments.begin() + 1, "--json");
    QStringList words;
    for (const std::string& word : arguments)
        words << QString::fromStdString(word);
    QProcess process;
    process.start(QString::fromStdString(programPath("ksmith")), words);
    process.waitForFinished(500'000);
    const QByteArray output = process.readAllStandardOutput();
    return {process.exitStatus() == QProcess::NormalExit ? process.exitCode() : -1,
            QJsonDocument::fromJson(output).object(), (process.readAllStandardError() + output).toStdString()};
}

api::RecordOptions snippetOptions(const Scratch& folder, const std::string& text)
{
    const std::string start = "import os, sys, time\n"
                              "import numpy as np\n"
                              "from numba import cuda\n"
                              "\n"
                              "@cuda.jit\n"
                              "def add(x, y):\n"
                              "    i = cuda.grid(1)\n"
                              "    if i < y.size:\n"
                              "        y[i] += x[i]\n"
                              "\n";
    return {.command = {pythonWith("numpy"), folder.write("program.py", start + text)},
            .folder = folder.path(""),
            .device = "sim",
            .output = [](std::string_view) {}};
}
} // namespace ks::test
