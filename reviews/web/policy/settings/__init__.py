"""The form for the common settings. It edits the same TOML text as the editor does."""
