"""Prints the totals of JUnit and Catch2 XML reports, and fails if a test failed or none ran."""

import sys
from collections import Counter
from collections.abc import Iterator
from xml.etree import ElementTree


def outcomes(path: str) -> Iterator[str]:
    try:
        report = ElementTree.parse(path)
    except (OSError, ElementTree.ParseError):  # Its runner died, or it is a sanitizer's log.
        yield "failed"
        return
    for result in report.iter("OverallResult"):
        yield "passed" if result.get("success") == "true" else "failed"
    for case in report.iter("testcase"):
        tags = {child.tag for child in case}
        yield "failed" if tags & {"failure", "error"} else "skipped" if "skipped" in tags else "passed"


def main() -> int:
    counts = Counter(outcome for path in sys.argv[1:] for outcome in outcomes(path))
    if counts["skipped"]:
        print(f"{counts['skipped']} skipped")
    print(f"{counts['passed']} passed, {counts['failed']} failed")
    return 1 if counts["failed"] or not counts["passed"] else 0


if __name__ == "__main__":
    sys.exit(main())
