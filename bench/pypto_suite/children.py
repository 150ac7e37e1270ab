"""Runs a piece of work in a process of its own, which is forked so that PyTorch is imported only once."""

import multiprocessing
import os
import sys
import traceback
from collections.abc import Callable
from dataclasses import dataclass, field
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

Report = Callable[[Any], None]
_LONGEST_SILENCE_SECONDS = 1800


@dataclass
class Outcome:
    """`failure` is empty if the work returned. `reports` holds what it reported, even if it then died."""

    failure: str = ""
    reports: list[Any] = field(default_factory=list)


def _child(work: Callable[[Report], None], log: Path, pipe: Connection) -> None:
    log.parent.mkdir(parents=True, exist_ok=True)
    os.chdir(log.parent)
    with log.open("w") as file:
        for stream in (sys.stdout, sys.stderr):
            os.dup2(file.fileno(), stream.fileno())
    try:
        work(lambda report: pipe.send(("report", report)))
    except BaseException as error:
        if not isinstance(error, SystemExit) or error.code:
            traceback.print_exc()
            first_line = str(error).strip().partition("\n")[0]
            pipe.send(("end", f"{type(error).__name__}: {first_line}"))
            return
    pipe.send(("end", ""))


def in_child(work: Callable[[Report], None], log: Path) -> Outcome:
    """The work runs in the folder of `log`, and prints to that file."""
    context = multiprocessing.get_context("fork")
    ours, theirs = context.Pipe(duplex=False)
    process = context.Process(target=_child, args=(work, log, theirs))
    process.start()
    theirs.close()
    outcome = Outcome("timed out")
    try:
        while ours.poll(_LONGEST_SILENCE_SECONDS):
            kind, content = ours.recv()
            if kind == "end":
                outcome.failure = content
                process.join()
                break
            outcome.reports.append(content)
    except EOFError:
        process.join()
        outcome.failure = f"the process ended with the status {process.exitcode}"
    finally:
        process.kill()
    return outcome
