"""Trains, ablates, scores and times the local judges."""
