"""Fits, scores and times the final judge."""
