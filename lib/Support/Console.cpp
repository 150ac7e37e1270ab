#include "Support/Console.h"

#include "Support/Error.h"

#include <cerrno>
#include <cstdlib>
#include <fcntl.h>
#include <iostream>
#include <system_error>
#include <unistd.h>

namespace ptoc {

void reserveStandardDescriptors() {
  for (int descriptor : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO})
    if (::fcntl(descriptor, F_GETFD) < 0)
      ::open("/dev/null", descriptor == STDIN_FILENO ? O_WRONLY : O_RDONLY);
}

void flushConsole(std::ostream &console) {
  errno = 0;
  if (console.flush())
    return;
  // An earlier write may be the one that failed, and then its cause is no longer known.
  const std::string cause = errno ? ": " + std::generic_category().message(errno) : "";
  throw Error(ErrorCode::FileAccess, std::string("cannot write to standard ") +
                                         (&console == &std::cerr ? "error" : "output") + cause);
}

bool errorsTakeColour() { return ::isatty(STDERR_FILENO) && !std::getenv("NO_COLOR"); }

} // namespace ptoc
