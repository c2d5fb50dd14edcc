import json
import stat
from concurrent.futures import ThreadPoolExecutor
from hashlib import sha256

import pytest
from django.db import connection

from gate.errors import InvalidInput
from reviews.ledger import seal, verify
from reviews.ledger.copies import copies_after, newest_copy, write_copy
from reviews.ledger.merkle import path_of, root_from, root_of
from reviews.ledger.seal import own_public_key, seal_pending
from reviews.ledger.statements import SignedCheckpoint
from reviews.lifecycle.comment import add_comment
from reviews.models import AdminAction, PendingSeal
from reviews.models.checkpoints import Checkpoint, SealedAdminAction, SealedCase
from tests.support.judge import UNSURE


def _tree_hash(leaves):
    """RFC 6962's recursive definition."""
    if len(leaves) == 1:
        return sha256(b"\x00" + leaves[0].encode()).digest()
    split = 1 << (len(leaves) - 1).bit_length() - 1
    return sha256(b"\x01" + _tree_hash(leaves[:split]) + _tree_hash(leaves[split:])).digest()


def test_the_tree_is_that_of_rfc_6962_and_each_leaf_proves_its_place():
    for size in range(1, 20):
        leaves = [f"leaf {number}" for number in range(size)]
        root = root_of(leaves)
        assert root == _tree_hash(leaves).hex()
        for position, leaf in enumerate(leaves):
            assert (
                root_from(leaf, path_of(leaves, position))
                == root
                != root_from("x", path_of(leaves, position))
            )


def test_checkpoints_are_chained_signed_and_copied(submit, settings, problems):
    submit()
    seal_pending()
    seal_pending()  # nothing new, so no checkpoint
    submit()
    seal_pending()
    first, second = Checkpoint.objects.order_by("number")
    stated = json.loads(second.statement)
    assert stated["previous"] == sha256(first.statement.encode()).hexdigest()
    assert stated["public_key"] == own_public_key()
    assert stat.S_IMODE(settings.SIGNING_KEY_FILE.stat().st_mode) == 0o600
    copy = json.loads((settings.CHECKPOINT_FOLDER / "000000" / "000000002.json").read_text())
    assert (copy["format_version"], copy["signature"]) == (1, second.signature)
    assert not PendingSeal.objects.exists()
    assert problems() == []


def test_a_head_that_commits_late_is_still_sealed(submit, problems):
    early = submit()
    late = PendingSeal.objects.get()
    PendingSeal.objects.all().delete()
    submit()
    seal_pending()
    late.save(force_insert=True)
    seal_pending()
    assert SealedCase.objects.get(case=early).checkpoint == 2
    assert problems() == []


def test_sealing_goes_on_while_the_folder_is_out_of_reach(submit, settings):
    settings.CHECKPOINT_FOLDER.write_text("in the way")
    submit()
    seal_pending()
    assert Checkpoint.objects.count() == 1
    settings.CHECKPOINT_FOLDER.unlink()
    seal_pending()
    assert newest_copy(settings.CHECKPOINT_FOLDER) == 1


def test_copies_are_found_across_folders(tmp_path):
    for number in (999, 1000, 2001):
        write_copy(tmp_path, number, SignedCheckpoint("", "", ()))
    assert (list(copies_after(tmp_path, 999)), newest_copy(tmp_path)) == ([1000, 2001], 2001)


def test_a_damaged_key_is_named_and_never_replaced(submit, settings):
    settings.SIGNING_KEY_FILE.write_text("damaged")
    submit()
    with pytest.raises(InvalidInput, match="STOPFIRST_SIGNING_KEY_FILE"):
        seal_pending()
    assert settings.SIGNING_KEY_FILE.read_text() == "damaged"
    assert PendingSeal.objects.count() == 1


def test_a_new_key_takes_over_once_the_old_one_is_listed(submit, settings, problems):
    submit()
    seal_pending()
    old = own_public_key()
    settings.SIGNING_KEY_FILE.unlink()
    submit()
    seal_pending()
    [problem] = problems()
    assert old in problem and "STOPFIRST_TRUSTED_KEYS" in problem
    settings.TRUSTED_KEYS = [old]
    assert problems() == []
    assert len(problems(keys=[old])) == 1


def test_two_sealers_and_a_verifier_run_beside_live_traffic(
    transactional_db, submit, operator, problems, monkeypatch
):
    monkeypatch.setattr(seal, "MAX_HEADS", 3)
    monkeypatch.setattr(verify, "WINDOW", 7)

    def traffic():
        for _ in range(25):
            add_comment(case=submit(UNSURE), person=operator, note="Seen.")

    def on_own_connection(work, until=None):
        found = []
        try:
            while True:
                found += work() or []
                if not until or until.done():
                    return found
        finally:
            connection.close()

    with ThreadPoolExecutor(4) as pool:
        writer = pool.submit(on_own_connection, traffic)
        others = [
            pool.submit(on_own_connection, work, writer) for work in (seal_pending, seal_pending, problems)
        ]
        assert [future.result() for future in (writer, *others)] == [[]] * 4
    seal_pending()
    assert problems() == []
    assert SealedCase.objects.count() == 25 and Checkpoint.objects.count() > 2


@pytest.mark.parametrize(
    ("statement", "fault"),
    [
        ("UPDATE reviews_adminaction SET actor = 'person:other'", "edited"),
        ("DELETE FROM reviews_adminaction", "removed"),
    ],
)
def test_a_change_to_the_admin_log_is_found(application, tamper, problems, statement, fault):
    entry = AdminAction.objects.get(action="application.add")
    seal_pending()
    assert problems() == []
    tamper(f"{statement} WHERE id = {entry.pk}", "DELETE FROM reviews_sealedadminaction")
    seal_pending()  # sealing it again must not hide the change
    assert problems() == [f"admin log entry {entry.pk}: it was {fault} after checkpoint 1 sealed it"]


def test_an_entry_does_not_pass_for_sealed_because_the_index_says_so(application, problems):
    seal_pending()
    forged = AdminAction.objects.create(actor="person:other", action="key.create", subject="helpdesk")
    SealedAdminAction.objects.create(entry=forged.pk, checkpoint=1)
    assert problems() == [f"admin log entry {forged.pk}: checkpoint 1 should seal it, but does not"]
