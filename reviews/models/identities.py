from django.db import models

from reviews.models.accounts import Person


class OutsideIdentity(models.Model):
    """Who a person is to an OIDC provider. Names and addresses can change hands there; subjects can't."""

    person = models.OneToOneField(Person, models.CASCADE, related_name="outside_identity")
    issuer = models.CharField(max_length=300)
    subject = models.CharField(max_length=255)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["issuer", "subject"], name="identity_once")]
