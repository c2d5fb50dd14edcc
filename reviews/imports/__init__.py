"""Bringing in a file of requests, from the command line or as an upload."""
