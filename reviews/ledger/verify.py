"""Verifies the whole ledger in short steps: memory stays flat, and no writer waits."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from django.conf import settings
from django.db.models import Max

from gate.errors import InvalidInput
from reviews.ledger.copies import newest_copy
from reviews.ledger.problems import Problem
from reviews.ledger.seal import trusted_keys
from reviews.ledger.snapshot import read_snapshot
from reviews.ledger.verify_cases import (
    WINDOW,
    CaseWindow,
    first_case_id,
    last_case_id,
    removed_before_sealing,
    unreadable_case,
)
from reviews.ledger.verify_checkpoints import ChainPosition, check_checkpoints
from reviews.models.checkpoints import Checkpoint, SealedAdminAction, SealedCase

# SQLite lets any column hold any value, and loading such a row raises one of these.
_UNREADABLE = (ValueError, TypeError, AttributeError, KeyError)


@dataclass
class VerificationProgress:
    """Where a verification stands. It covers the cases and checkpoints that existed when it began."""

    last_checkpoint: int
    last_case: int
    next_case: int | None
    chain: ChainPosition = field(default_factory=ChainPosition)
    cases: int = 0
    events: int = 0
    unsealed_cases: int = 0
    is_done: bool = False

    @property
    def share_done(self) -> float:
        cases_done = 1.0 if self.next_case is None else self.next_case / (self.last_case + 1)
        return 0.2 * self.chain.number / max(self.last_checkpoint, 1) + 0.8 * min(cases_done, 1)


class Verifier:
    """`keys` replaces the trusted keys of the settings, and `copies` their folder of checkpoint copies."""

    def __init__(
        self,
        progress: VerificationProgress | None = None,
        *,
        keys: Collection[str] = (),
        copies: Path | None = None,
    ) -> None:
        self.folder: Path = copies or settings.CHECKPOINT_FOLDER
        self.keys = keys
        self.progress = progress or self._begin()

    def _begin(self) -> VerificationProgress:
        # A copy is made after its checkpoint commits, so the folder has to be read first.
        copied = newest_copy(self.folder)
        with read_snapshot():
            stored = Checkpoint.objects.aggregate(last=Max("number"))["last"] or 0
            claimed = SealedCase.objects.aggregate(last=Max("checkpoint"))["last"] or 0
            logged = SealedAdminAction.objects.aggregate(last=Max("checkpoint"))["last"] or 0
            return VerificationProgress(max(copied, stored, claimed, logged), last_case_id(), first_case_id())

    def step(self) -> list[Problem]:
        progress = self.progress
        with read_snapshot():
            if progress.chain.number < progress.last_checkpoint:
                return self._check_checkpoints()
            if progress.next_case is not None and progress.next_case <= progress.last_case:
                first, last = progress.next_case, progress.next_case + WINDOW - 1
                progress.next_case = first_case_id(after=last)
                return self._check_cases(first, last)
            progress.is_done = True
            return list(removed_before_sealing())

    def problems(self) -> Iterator[Problem]:
        while not self.progress.is_done:
            yield from self.step()

    def _check_checkpoints(self) -> list[Problem]:
        chain, last = self.progress.chain, self.progress.last_checkpoint
        first, trusted, found = chain.number + 1, self.keys or trusted_keys(), list[Problem]()
        try:
            found.extend(check_checkpoints(chain, last=last, trusted=trusted, folder=self.folder))
        except OSError as error:
            raise InvalidInput("", f"the copy {error.filename} can't be read: {error.strerror}") from None
        except _UNREADABLE:
            found.append(
                Problem("checkpoint", str(first), "a row that it rests on holds a value of the wrong type")
            )
            chain.number, chain.digest = max(chain.number, first), None
        return found

    def _check_cases(self, first: int, last: int) -> list[Problem]:
        try:
            window = CaseWindow(first, last)
        except _UNREADABLE:
            if first < last:
                return [problem for pk in range(first, last + 1) for problem in self._check_cases(pk, pk)]
            return [unreadable_case(first)]
        self.progress.cases += len(window.cases)
        self.progress.events += sum(map(len, window.events.values()))
        self.progress.unsealed_cases += len(window.pending)
        return list(window.problems())
