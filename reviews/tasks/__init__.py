"""Celery tasks. Pending work lives in the database, and beat has these drain it."""
