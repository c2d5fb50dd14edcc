"""Measuring the gate on labelled rows."""
