"""Follows each page of the manual as a reader would. docs/testing.md says which blocks run."""

import re
import shutil
import textwrap

import pytest

from harness import ROOT, environment_for

PAGES = sorted(
    str(path.relative_to(ROOT))
    for pattern in ("README.md", "docs/*.md", "examples/**/*.md")
    for path in ROOT.glob(pattern)
)
FILE_NAME = re.compile(r"(?:#|//|/\*) ([\w-]+\.\w+|Makefile)(?: \*/)?\n")
COMMANDS = {
    "sh": ["bash", "-e", "-o", "pipefail", "-c"],
    "python": ["python3", "-c"],
}


def blocks_of(page):
    """The language and text of each fenced block that has a language and nothing more on its fence."""
    found = re.findall(r"^( *)```([^\n]*)\n(.*?)^\1```$", (ROOT / page).read_text(), re.DOTALL | re.MULTILINE)
    return [(label, textwrap.dedent(text)) for _, label, text in found if label.isalnum()]


def follow(work, blocks, prefix, status=0):
    """Gives what the blocks printed."""
    environment = environment_for(prefix)
    environment["PATH"] = f"{work.binary.parent}:{environment['PATH']}"
    environment["LD_LIBRARY_PATH"] = f"{prefix}/lib"
    printed = ""
    for language, text in blocks:
        if named := FILE_NAME.match(text):
            (work.folder / named[1]).write_text(text)
        elif language in COMMANDS:
            done = work.call(*COMMANDS[language], text, env=environment, status=status, input="")
            printed += done.stdout + done.stderr
        if language in ("pto", "ptog") and re.search(r"^kernel ", text, re.MULTILINE):
            work.call(work.binary, "-", "--emit=module", "-o", "/dev/null", input=text)
    return printed


@pytest.fixture
def reader(work):
    """Copies, so that no command writes into the checkout."""
    for folder in ("examples", "bench/programs"):
        shutil.copytree(ROOT / folder, work.folder / folder)
    return work


@pytest.mark.parametrize("page", [page for page in PAGES if blocks_of(page)])
def test_page(reader, installed, page):
    blocks = blocks_of(page)
    printed = follow(reader, blocks, installed)
    verified = sum(len(re.findall(r"--verify(?!-)", text)) for language, text in blocks if language == "sh")
    assert printed.count("matches the reference") >= verified


def test_the_tutorials_last_error(reader, installed):
    blocks = blocks_of("docs/tutorial.md")
    follow(reader, [block for block in blocks if block[0] == "pto"], installed)
    printed = follow(reader, [("sh", blocks[-1][1].replace("PAGES=6", "PAGES=5"))], installed, status=1)
    assert re.search(r"paged.pto:\d+:\d+: error: FC9001 .*b = 0, p = 0", printed)


@pytest.mark.parametrize("page", PAGES)
def test_links_lead_somewhere(page):
    def anchors(path):
        headings = re.findall(r"^#+ (.*)", path.read_text(), re.MULTILINE)
        return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}

    prose = re.sub(r"```.*?```|`[^`\n]*`", "", (ROOT / page).read_text(), flags=re.DOTALL)
    broken = []
    for file, anchor in re.findall(r"\]\(([\w./-]*)(?:#([\w-]+))?\)", prose):
        path = (ROOT / page).parent / file if file else ROOT / page
        if not path.exists() or (anchor and anchor not in anchors(path)):
            broken.append((file, anchor))
    assert broken == []
