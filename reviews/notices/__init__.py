"""Batched messages to people about held cases: new ones, those near their deadline, and escalations."""
