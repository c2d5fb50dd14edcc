"""The commands that need the database. Each is a Django management command."""
