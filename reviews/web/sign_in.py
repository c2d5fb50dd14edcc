import math
from typing import Any

from django.conf import settings
from django.contrib.auth.forms import AuthenticationForm
from django.contrib.auth.views import LoginView, LogoutView
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import redirect
from django.urls import include, path

from reviews.access import EVERYONE
from reviews.accounts.throttles import Throttled, count_sign_in, forgive_sign_in
from reviews.web.pages import PageRequest, page
from reviews.web.transport import client_address


@page(EVERYONE)
def home(request: PageRequest) -> HttpResponseBase:
    return redirect("queue" if request.user.can_review else "analytics")


class SignIn(LoginView):
    template_name = "sign_in.html"
    http_method_names = ["get", "head", "post"]

    def _attempt(self) -> dict[str, str]:
        return {"name": self.request.POST.get("username", "")[:300], "address": client_address(self.request)}

    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        provider = settings.OIDC["name"] if settings.USES_OIDC else ""
        return super().get_context_data(provider=provider, **kwargs)

    def post(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
        try:
            count_sign_in(**self._attempt())
        except Throttled as refusal:
            # An unbound form, since showing a bound one's errors would check the password.
            form = AuthenticationForm(initial={"username": self._attempt()["name"]})
            context = self.get_context_data(form=form, wait_minutes=math.ceil(refusal.retry_after / 60))
            return self.render_to_response(context, status=429, headers={"Retry-After": refusal.retry_after})
        return super().post(request, *args, **kwargs)

    def form_valid(self, form: AuthenticationForm) -> HttpResponse:
        forgive_sign_in(**self._attempt())
        return super().form_valid(form)


urlpatterns = [
    path("", home, name="home"),
    path("sign-in/", SignIn.as_view(), name="sign-in"),
    path("sign-out/", LogoutView.as_view(), name="sign-out"),
    *([path("", include("reviews.web.oidc"))] if settings.USES_OIDC else []),
]
