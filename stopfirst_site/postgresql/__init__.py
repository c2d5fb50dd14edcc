"""Django's PostgreSQL backend, with a pool that tells a busy server from an absent one."""
