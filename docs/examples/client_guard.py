"""Gate a generator with one call. Needs STOPFIRST_API_KEY, and STOPFIRST_URL unless the gate is local."""

from gate.client import Client

PASSAGES = [
    {"text": "Employees get 90 days of paid parental leave.", "source": "handbook.pdf"},
    {"text": "The canteen opens at 8 am.", "source": "facilities.pdf"},
]


def generate(passages):
    """Call your model here."""
    return f"{passages[0].text} ({passages[0].source})"


with Client() as gate:
    for question in ["How many days of parental leave do employees get?", "What is the wifi password?"]:
        outcome = gate.guard(question, PASSAGES, generate, permission_to_answer=True)
        print(outcome.case.reason_code, outcome.answer if outcome.allowed else outcome.message)
