"""Telling programs and people: signed webhooks from the outbox, and reminders of deadlines."""
