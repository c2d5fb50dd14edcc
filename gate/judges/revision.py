"""The judges' revision, which judgments record and calibration is tied to."""

REVISION = "3"
"""Raise this whenever the same input could give other signals. A test of fixed outputs guards it."""
