"""Follows docs/tutorial.md as a reader would."""

import os
import re

from harness import ROOT


def test_tutorial(work):
    blocks = re.findall(r"```(pto|sh)\n(.*?)```", (ROOT / "docs/tutorial.md").read_text(), re.DOTALL)
    (work.folder / "examples").symlink_to(ROOT / "examples")
    environment = os.environ | {"PATH": f"{work.binary.parent}:{os.environ['PATH']}"}
    printed = ""
    for language, text in blocks:
        if language == "pto":
            (work.folder / text.split()[1]).write_text(text)
        else:
            printed += work.call("bash", "-ec", text, env=environment).stdout
    assert printed.count("matches the reference") == sum(text.count("--verify") for _, text in blocks) > 0

    too_few_pages = blocks[-1][1].replace("PAGES=6", "PAGES=5")
    failure = work.call("bash", "-ec", too_few_pages, env=environment, status=1)
    assert re.search(r"paged.pto:\d+:\d+: error: FC9001 .*b = 0, p = 0", failure.stderr)
