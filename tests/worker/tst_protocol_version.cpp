// Two releases that greet each other with the same version must also agree on every message.
#include "core/base/hash.h"
#include "core/worker/protocol.h"
#include "tests/support/paths.h"
#include "tests/support/suite.h"

#include <QFile>
#include <QRegularExpression>

namespace {
/// Of each version's messages. A row never changes once its version has been released.
const QMap<int, QString>& protocolFingerprints()
{
    static const QMap<int, QString> fingerprints{{1, "0aba1a459459d687aafda387ec4cc098"},
                                                 {2, "ed7e51d14c827d4b8e5cd5e9ddccf043"},
                                                 {3, "dcec8cfefa7d82882cf0651d8f1314ef"},
                                                 {4, "69c7147ac52d2d2c475bd8914d399ea3"},
                                                 {5, "314df53c49d93b439e5f208403453aba"}};
    return fingerprints;
}

/// The header and all of ours that it includes, by name, without their comments.
void readHeaders(const QString& name, QMap<QString, QString>& headers)
{
    static const QRegularExpression include(R"re(#include "(core/[^"]+)")re");
    static const QRegularExpression comment("//[^\n]*");
    QFile file(QString::fromStdString(ks::test::sourcePath(name.toStdString())));
    if (headers.contains(name) || !file.open(QIODevice::ReadOnly))
        return;
    const QString text = headers[name] = QString::fromUtf8(file.readAll()).remove(comment);
    for (const QRegularExpressionMatch& match : include.globalMatch(text))
        readHeaders(match.captured(1), headers);
}

/// What decides the bytes on the wire: every enum, and every listed field with the type that it is declared with.
QStringList wireForm(const QString& header)
{
    static const QRegularExpression enumeration(R"(enum class \w+[^{;]*\{[^}]*\})");
    static const QRegularExpression fields(R"(KS_FIELDS\(([\w\s,]+)\))");
    QStringList form;
    for (const QRegularExpressionMatch& match : enumeration.globalMatch(header))
        form << match.captured().simplified().remove(' ');
    for (const QRegularExpressionMatch& match : fields.globalMatch(header)) {
        const QString before = header.left(match.capturedStart());
        QString layout;
        for (const QString& field : match.captured(1).split(',')) {
            QRegularExpressionMatch declaration;
            const QRegularExpression declared(R"((?<=\n)    ([\w:<>, ]+) )" + field.trimmed() +
                                              R"(( = [^;]*|\{[^;]*)?;)");
            (void)before.lastIndexOf(declared, &declaration);
            layout += declaration.captured(1) + ' ' + field.trimmed() + ';';
        }
        form << layout;
    }
    return form;
}
} // namespace

class TestProtocolVersion : public QObject {
    Q_OBJECT
private slots:
    void theFormFollowsWhatMatters()
    {
        const QString header = "enum class E { A, B };\nstruct S {\n    int a = 0;\n    E e;\n    KS_FIELDS(a, e)\n};";
        for (const auto& [from, to] : {std::pair{"A, B", "B, A"}, {"int a", "long a"}, {"(a, e)", "(e, a)"}})
            QVERIFY2(wireForm(QString(header).replace(from, to)) != wireForm(header), to);
        QCOMPARE(wireForm(QString(header).replace("= 0", "= 1")), wireForm(header));
    }

    void aChangedMessageNeedsANewVersion()
    {
        QMap<QString, QString> headers;
        readHeaders("core/worker/protocol.h", headers);
        readHeaders("core/ir/ir.h", headers); // The IR travels inside each Program.
        QVERIFY(headers.contains("core/model/launch_plan.h"));
        QStringList form;
        for (const QString& header : headers)
            form << wireForm(header);
        form.sort();
        const QString found = QString::fromStdString(ks::contentHash(form.join('\n').toStdString()));
        QVERIFY2(protocolFingerprints().value(ks::worker::kProtocolVersion) == found,
                 qPrintable("The messages have changed. Raise kProtocolVersion, unless this version has not been "
                            "released, and give it the fingerprint " +
                            found));
    }
};

KS_TEST_SUITE(TestProtocolVersion)
#include "tst_protocol_version.moc"
