"""Text analysis for English, in the standard library alone."""
