from django.db import models


class Throttle(models.Model):
    """The attempts that a key, a name or an address has made in its current window."""

    subject = models.CharField(max_length=80, primary_key=True)
    attempts = models.IntegerField()
    ends_at = models.FloatField()  # Unix time
