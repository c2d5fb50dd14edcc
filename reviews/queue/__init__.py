"""The review queue: who has which case, what waits, and what a reader is shown."""
