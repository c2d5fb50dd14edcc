"""Signed webhooks: their endpoints, and their delivery from the outbox."""
