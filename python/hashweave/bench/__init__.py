"""Benchmarks of this machine. Each checks the results that it times, and returns a Report.

`seconds` is spent on each figure. `progress` is True for a bar, or a function to be told the share done, from 0 to 1,
and the name of the step that begins.
"""

from hashweave.bench._jobs import jobs
from hashweave.bench._operations import run
from hashweave.bench._paper import paper
from hashweave.bench._report import Report
from hashweave.bench._scheme_cases import SCHEME_CASES, SchemeCase
from hashweave.bench._schemes import schemes
from hashweave.bench._sweep import sweep

__all__ = ["SCHEME_CASES", "Report", "SchemeCase", "jobs", "paper", "run", "schemes", "sweep"]
