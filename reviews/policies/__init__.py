"""Policy versions: storing, editing, replaying and rolling them out."""
