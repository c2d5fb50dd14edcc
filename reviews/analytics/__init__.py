"""Choosing cases, and counting them for the charts."""
