from reviews.policies.versions import store_version
from tests.support.fixtures import ACTOR
from tests.support.samples import policy_text

LOOSER = "[thresholds]\naccept = 0.4"  # accepts the scripted judge's unsure passages


def draft(tables="", **options):
    """Stores a version, and activates nothing."""
    return store_version(text=policy_text(tables, **options), actor=ACTOR)
