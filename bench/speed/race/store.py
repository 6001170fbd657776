"""The measured rungs of one side, in a file that is written after each, so that a run can be resumed."""

import json
from pathlib import Path
from typing import NamedTuple

from .questions import Document


class Rung(NamedTuple):
    question: str
    program: str
    settings: Document
    origin: str  # the processor and the program's build; a rung of another origin is measured again
    seconds: float  # of a run that was stopped, the limit
    errors: list[float]  # empty if it was stopped
    seeds: int
    commit: str


class Store:
    def __init__(self, path: Path, is_saved: bool) -> None:
        self.path, self.is_saved = path, is_saved
        self.rungs = [Rung(**own) for own in json.loads(path.read_text())["rungs"]] if path.exists() else []

    def ladder(self, question: str, program: str) -> list[Rung]:
        return [rung for rung in self.rungs if (rung.question, rung.program) == (question, program)]

    def replace(self, question: str, program: str, ladder: list[Rung]) -> None:
        others = [rung for rung in self.rungs if (rung.question, rung.program) != (question, program)]
        self.rungs = sorted(others + ladder, key=lambda rung: (rung.question, rung.program))
        if self.is_saved:
            lines = ",\n".join(json.dumps(rung._asdict(), ensure_ascii=False) for rung in self.rungs)
            self.path.parent.mkdir(exist_ok=True)
            self.path.write_text(f'{{"version": 1, "rungs": [\n{lines}\n]}}\n')
