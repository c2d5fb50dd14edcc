"""The rules. Those in `entry` run before any passage is read, and those in `evidence` after."""
