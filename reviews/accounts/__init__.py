"""People, applications and their keys."""
