"""The sample workspace of `stopfirst demo`. All of its text is invented."""
