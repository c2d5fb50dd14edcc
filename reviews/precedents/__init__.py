"""Reviewers' findings, kept for later requests, and passages that were withdrawn."""
