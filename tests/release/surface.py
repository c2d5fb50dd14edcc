"""Lists a checkout's public surface, one fact to a line. It runs on release 4f8b7e1 and on today's code.

python tests/release/surface.py CHECKOUT > tests/release/surface.txt
"""

import contextlib
import dataclasses
import inspect
import io
import os
import re
import sys
import tempfile
from importlib import import_module

# Modules whose `__all__` is public, and the further names that the release's manual uses.
EXPORTING = ("gate", "gate.client", "gate.judges")
DOCUMENTED = {
    "gate.answers": ("judge_answer",),
    "gate.request": ("parse_passages",),
    "gate.client.langchain": ("gated", "preview_tap"),
    "gate.client.langgraph": ("GateState", "answer_node", "gate_node", "preview_node"),
    "gate.client.llamaindex": ("GatedSynthesizer", "PreviewTap"),
}
# Programs receive these from the library, and never build them.
RESULTS = ("BoundaryResult", "Decision", "Policy")
PAGES = ("/", "/healthz", "/readyz", "/metrics", "/sign-in/")
POLICY_TABLES = ("hold", "allow", "evidence", "permission", "review", "answer", "judge", "thresholds")
# Where the release kept the values of these keys.
OLD_POLICY_ATTRIBUTES = {
    "allow.timeout": "allow_timeout",
    "permission.roles": "roles",
    "context.allowed_keys": "context_keys",
}


def schema_facts(schema, path, *, is_input):
    for key in ("anyOf", "allOf", "oneOf"):
        for option in schema.get(key, ()):
            yield from schema_facts(option, path, is_input=is_input)
    if "type" in schema:
        yield f"{path}: {schema['type']}"
    yield from (f"{path} = {choice}" for choice in schema.get("enum", ()))
    if is_input and "properties" in schema:
        yield f"{path} requires {sorted(schema.get('required', ()))}"
    for name, field in schema.get("properties", {}).items():
        yield f"{path}.{name}"
        yield from schema_facts(field, f"{path}.{name}", is_input=is_input)
    if "items" in schema:
        yield from schema_facts(schema["items"], f"{path}[]", is_input=is_input)


def routes():
    api = import_module("reviews.api.root").api
    for path, methods in api.get_openapi_schema(path_prefix="/api/v1")["paths"].items():
        for method, operation in methods.items():
            route = f"route {method.upper()} {path}"
            yield f"{route} is named {operation['operationId']}"
            yield from (f"{route} takes {item['name']}" for item in operation.get("parameters", ()))
            for content in operation.get("requestBody", {}).get("content", {}).values():
                yield from schema_facts(content["schema"], f"{route} body", is_input=True)
            for status, response in operation["responses"].items():
                if int(status) < 300:
                    yield f"{route} gives {status}"
                    for content in response.get("content", {}).values():
                        yield from reply_facts(content["schema"], route)
    resolve = import_module("django.urls").resolve
    yield from (f"page {path}" for path in PAGES if resolve(path))


def reply_facts(schema, route):
    """Most routes reply with the case, which is listed in full only once."""
    facts = set(schema_facts(schema, "", is_input=False))
    case = set(schema_facts(import_module("reviews.api.schemas").CASE, "", is_input=False))
    if case <= facts:
        yield f"{route} replies with the case"
        yield from (f"case{fact}" for fact in case)
    yield from (f"{route} reply{fact}" for fact in (facts - case if case <= facts else facts))


def command_facts(*words):
    with contextlib.redirect_stdout(io.StringIO()) as printed, contextlib.suppress(SystemExit):
        import_module("stopfirst_site.cli").main([*words, "--help"])
    text, name = printed.getvalue(), " ".join(["command", *words])
    yield name
    for flag, choices in re.findall(r"(--[a-z][a-z-]*)(?: \{([^}]*)\})?", text.partition("\n\n")[0]):
        yield f"{name} {flag}"
        yield from (f"{name} {flag} {choice}" for choice in filter(None, choices.split(",")))
    for action in re.findall(r"^ {4}([a-z][a-z-]*)\s", text, re.MULTILINE):
        yield from command_facts(*words, action)


def policy_facts():
    policy = import_module("gate").parse_policy('[hold]\ntimeout = "1h"')
    for table in (*POLICY_TABLES, "context"):
        settings = getattr(policy, table, None)
        for field in dataclasses.fields(settings) if settings else ():
            yield f"policy {table}.{field.name} = {getattr(settings, field.name)!r}"
    for key, attribute in OLD_POLICY_ATTRIBUTES.items():
        if not hasattr(policy, key.partition(".")[0]):
            yield f"policy {key} = {getattr(policy, attribute)!r}"
    yield from (f"reason {code}" for code in policy.reasons)


def signature_facts(function, name):
    parameters = [p for p in inspect.signature(function).parameters.values() if p.name != "self"]
    named = [p for p in parameters if p.kind not in (p.VAR_POSITIONAL, p.VAR_KEYWORD)]
    yield f"{name} requires {[p.name for p in named if p.default is p.empty]}"
    for position, parameter in enumerate(parameters):
        yield f"{name} takes {parameter.name}"
        if parameter.kind in (parameter.POSITIONAL_ONLY, parameter.POSITIONAL_OR_KEYWORD):
            yield f"{name} takes {parameter.name} at {position}"
        if parameter.default is None or isinstance(parameter.default, str | int | float | tuple):
            yield f"{name} takes {parameter.name} = {parameter.default!r}"


def class_facts(cls, name):
    for base in cls.__mro__[1:-1]:
        if issubclass(cls, Exception):
            yield f"{name} is a {base.__name__}"
    if cls.__name__ == "Policy":
        return
    if inspect.isfunction(cls.__init__) and cls.__name__ not in RESULTS and not issubclass(cls, Exception):
        yield from signature_facts(cls.__init__, name)
    for base in (base for base in cls.__mro__ if base.__module__.startswith("gate")):
        for member in {*vars(base), *vars(base).get("__annotations__", ())}:
            if not member.startswith(("_", "model_")):
                yield f"{name}.{member}"
                if inspect.isfunction(method := getattr(cls, member, None)):
                    yield from signature_facts(method, f"{name}.{member}")


def python_facts():
    for module, names in ({m: import_module(m).__all__ for m in EXPORTING} | DOCUMENTED).items():
        for short_name in names:
            name, value = f"python {module}.{short_name}", getattr(import_module(module), short_name)
            yield name
            if inspect.isclass(value):
                yield from class_facts(value, name)
            elif callable(value):
                yield from signature_facts(value, name)


def main(checkout):
    sys.path.insert(0, checkout)
    with tempfile.TemporaryDirectory() as home:
        for name in [name for name in os.environ if name.startswith("STOPFIRST_")]:
            del os.environ[name]
        os.environ.update(
            STOPFIRST_HOME=home, DJANGO_SETTINGS_MODULE="stopfirst_site.settings", COLUMNS="200"
        )
        import_module("django").setup()
        settings = (f"setting STOPFIRST_{name}" for name in import_module("stopfirst_site.environment").NAMES)
        facts = {*routes(), *command_facts(), *settings, *policy_facts(), *python_facts()}
    print("\n".join(sorted(facts)))


if __name__ == "__main__":
    main(sys.argv[1])
