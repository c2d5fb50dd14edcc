"""The append-only record of each case: appending, reading, sealing, verifying and exporting."""
