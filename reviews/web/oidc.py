"""Sign-in through an OIDC provider. allauth speaks the protocol; its pages and sign-up are not used."""

import logging
from typing import Any, NoReturn

from allauth.core.exceptions import ImmediateHttpResponse
from allauth.socialaccount.adapter import DefaultSocialAccountAdapter
from allauth.socialaccount.providers.openid_connect import views
from django.conf import settings
from django.contrib.auth import login
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import path
from django.utils.http import url_has_allowed_host_and_scheme
from django.views.decorators.http import require_GET, require_POST

from gate.fields import clean_text
from reviews.accounts.outside import Identity, admit, role_of_groups
from reviews.errors import Forbidden, Refused
from reviews.web.errors import error_page
from reviews.web.pages import View

logger = logging.getLogger(__name__)

# Groups are read only at sign-in, so this bounds how long a removed role lasts.
_SESSION_SECONDS = 12 * 3600


def _groups(claims: dict[str, Any]) -> list[str]:
    """The claim's own name wins, since some are URLs. Otherwise dots lead into nested objects.

    A missing claim says nothing about the person's groups, so it refuses this sign-in and changes nothing.
    """
    name = settings.OIDC["groups_claim"]
    found: Any = claims
    for part in [name] if name in claims else name.split("."):
        found = found.get(part) if isinstance(found, dict) else None
    sent_elsewhere = claims.get("_claim_names")
    if not found and (
        claims.get("hasgroups") or (isinstance(sent_elsewhere, dict) and name in sent_elsewhere)
    ):
        raise Forbidden(
            "too_many_groups",
            "You are in more groups than the provider will list. Ask an admin to have it send only "
            "the groups that are assigned to this application.",
        )
    if found is None:
        raise Forbidden(
            "no_groups_claim",
            f"The provider did not send your groups (the claim “{name}”), so you have no role here. "
            "Ask an admin to add you to a group, or to check the provider's settings.",
        )
    return [group for group in (found if isinstance(found, list) else [found]) if isinstance(group, str)]


def _identity(subject: str, token: dict[str, Any], userinfo: dict[str, Any]) -> Identity:
    # An address and its flag must come from the same reply. Some providers send the flag as text.
    with_email = [claims for claims in (userinfo, token) if claims.get("email")]
    source = next((claims for claims in with_email if "email_verified" in claims), next(iter(with_email), {}))
    email = clean_text(str(source.get("email", "")))
    return Identity(
        issuer=settings.OIDC["issuer"],
        subject=clean_text(subject),
        name=clean_text(str((token | userinfo).get("preferred_username") or email)),
        email=email,
        is_email_verified={"true": True, "false": False}.get(str(source.get("email_verified")).lower()),
    )


def _finish(request: HttpRequest, replies: dict[str, Any], next_path: str | None) -> HttpResponse:
    token, userinfo = replies.get("id_token") or {}, replies.get("userinfo") or {}
    subject = token.get("sub")
    if not (isinstance(subject, str) and 0 < len(subject) < 256 and userinfo.get("sub", subject) == subject):
        return error_page(request, 403, "The provider did not say consistently who you are.")
    identity = _identity(subject, token, userinfo)
    # A provider with no groups can give roles by address, which then has to be a verified one.
    claims = token | userinfo | {"email": identity.email if identity.is_email_verified else None}
    try:
        person = admit(identity, role_of_groups(_groups(claims), settings.OIDC["groups"]))
    except Refused as refusal:
        return error_page(request, refusal.status, str(refusal))
    login(request, person)
    request.session.set_expiry(_SESSION_SECONDS)
    is_ours = url_has_allowed_host_and_scheme(next_path, None) and str(next_path).startswith("/")
    return redirect(str(next_path) if is_ours else "home")


class Adapter(DefaultSocialAccountAdapter):  # type: ignore[misc]
    def pre_social_login(self, request: HttpRequest, sociallogin: Any) -> NoReturn:
        raise ImmediateHttpResponse(
            _finish(request, sociallogin.account.extra_data, sociallogin.state.get("next"))
        )

    def on_authentication_error(
        self, request: HttpRequest, provider: Any, error: Any = None, exception: Any = None, **kwargs: Any
    ) -> NoReturn:
        logger.warning("An OIDC sign-in failed", exc_info=exception)
        message = "The sign-in was cancelled, took too long, or was refused by the provider. Start again."
        raise ImmediateHttpResponse(error_page(request, 403, message))


def _explaining_outages(view: View) -> View:
    def guarded(request: HttpRequest, **kwargs: Any) -> Any:
        try:
            return view(request, **kwargs)
        except (OSError, KeyError) as error:  # it can't be reached, or its reply lacks a field
            logger.error("The OIDC provider can't be used", exc_info=error)
            return error_page(request, 503, "The sign-in provider can't be reached. Try again in a moment.")

    return guarded


urlpatterns = [
    path(
        "sign-in/<provider_id>/", require_POST(_explaining_outages(views.login)), name="openid_connect_login"
    ),
    path(
        "sign-in/<provider_id>/callback/",
        require_GET(_explaining_outages(views.callback)),
        name="openid_connect_callback",
    ),
]
