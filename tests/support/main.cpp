// Linked only into test binaries that have no main of their own.
#include "tests/support/suite.h"

#include <QCoreApplication>

int main(int argc, char** argv)
{
    const QCoreApplication application(argc, argv);
    return ks::test::runSuites(argc, argv);
}
