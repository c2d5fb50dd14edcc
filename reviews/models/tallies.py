from django.db import models


class Tally(models.Model):
    """A running total behind /metrics. It is kept here so that every process on every machine adds to it."""

    series = models.CharField(max_length=300, primary_key=True)  # a JSON list: the name, then label values
    total = models.FloatField()
