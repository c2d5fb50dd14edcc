"""Facts in, decision out. Everything here is pure, and needs only the standard library."""
