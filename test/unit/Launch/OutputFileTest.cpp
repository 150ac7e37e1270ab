#include "Folder.h"
#include "Tools/Launch/Launchable.h"

using namespace ptoc;
using namespace ptoc::test;
using Catch::Contains;
namespace fs = std::filesystem;

TEST_CASE_METHOD(Folder, "a file that is not committed leaves the old one, and nothing else") {
  put("a", "old");
  OutputFile("a").write("new");
  CHECK(get("a") == "old");
  CHECK(fileCount() == 1);
}

TEST_CASE_METHOD(Folder, "links and devices are written through, not replaced") {
  fs::create_symlink(put("a", "old"), "link");
  fs::create_symlink("/dev/null", "null");
  put("link", "new");
  put("null", "gone");
  CHECK(get("a") == "new");
  CHECK((fs::is_symlink("link") && fs::is_character_file("null")));
}

TEST_CASE_METHOD(Folder, "a path that cannot be written gives the reason") {
  CHECK_THAT(errorOf([] { put("none/a", ""); }), Contains("cannot write 'none/a': No such file"));
  CHECK_THAT(errorOf([] { put(".", ""); }), Contains("Is a directory"));
}

TEST_CASE_METHOD(Folder, "a launchable binary gives back its module") {
  const std::string bytes =
      makeLaunchable(get("/proc/self/exe"), TestKernel({{"n", ParameterKind::Int}}).module());
  writeWholeFile("k", bytes, /*isExecutable=*/true);
  CHECK((fs::status("k").permissions() & fs::perms::owner_exec) != fs::perms::none);
  CHECK(loadLaunchable("k").kernels.at(0).signature.text() == "k(n: int)");
  CHECK_THAT(errorOf([&] { loadLaunchable(put("cut", bytes.substr(0, 100))); }), Contains("holds no module"));
}

TEST_CASE_METHOD(Folder, "a link that leads nowhere yet is written through") {
  fs::create_symlink("a", "link");
  put("link", "new");
  CHECK((fs::is_symlink("link") && get("a") == "new"));
}
