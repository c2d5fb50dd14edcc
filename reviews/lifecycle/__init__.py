"""A module for each operation on a case. All of them write through `commit`."""
