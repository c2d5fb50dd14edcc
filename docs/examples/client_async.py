"""The same call under asyncio."""

import asyncio

from gate.client import AsyncClient


async def generate(passages):
    """Await your model here."""
    return passages[0].text


async def main():
    async with AsyncClient() as gate:
        outcome = await gate.guard(
            "How many days of parental leave do employees get?",
            ["Employees get 90 days of paid parental leave."],
            generate,
            permission_to_answer=True,
        )
    print(outcome.case.reason_code, outcome.answer if outcome.allowed else outcome.message)


asyncio.run(main())
