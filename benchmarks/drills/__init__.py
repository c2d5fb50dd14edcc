"""Fault drills on real processes of their own, on loopback."""
