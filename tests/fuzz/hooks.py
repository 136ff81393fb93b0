"""Puts fixtures in place of whatever schemathesis generates that Kitbag might run, contact or open."""

import json
import os
import re
import zlib

import schemathesis

FIXTURES = json.loads(os.environ["FIXTURES"])
AGENT_PROGRAMS = ("claude_code", "codex")
HARMLESS_LISTS = ("server_ids", "unticked_tools", "values")
TEXTS = {
    "command": FIXTURES["command"],
    "base_url": FIXTURES["model"],
    ".*(url|mirror)": FIXTURES["url"],
    ".*(cwd|dir|file|folder|path|project)": FIXTURES["folder"],
}


def made_safe(value, key=""):
    """Keeps each value's type, so that what was generated to be refused still has to be."""
    if isinstance(value, str):
        if key == "provider" and value in AGENT_PROGRAMS:
            return "ollama"
        return next((text for pattern, text in TEXTS.items() if re.fullmatch(pattern, key)), value)
    if isinstance(value, list):
        if key == "args" and all(isinstance(item, str) for item in value):
            return FIXTURES["args"]
        return value if key in HARMLESS_LISTS else [made_safe(item, "path") for item in value]
    if not isinstance(value, dict):
        return value
    if key == "env":
        # A variable's name can make a program load code, and its value can name a folder.
        return {f"SETTING_{index}": made_safe(item, "path") for index, item in enumerate(value.values())}
    safe = {name: made_safe(item, name) for name, item in value.items()}
    if "provider" in safe and safe.get("base_url") is None:
        safe["base_url"] = FIXTURES["model"]
    if "command" in safe and safe.get("args") is None:
        safe["args"] = FIXTURES["args"]
    if safe.get("in") in ("command", "arg", "url"):
        # An answer to a form is written into the place that it names.
        return {"in": "header", "name": "X-Answer"}
    return safe


def mostly_acceptable(case):
    """Without a proper name, or a way to start it, a new server or bot gets no further than a 400."""
    body, choice = case.body, zlib.crc32(repr(case.body).encode())
    if not isinstance(body, dict) or choice % 4 == 0 or case.path not in ("/api/bots", "/api/mcp/servers"):
        return body
    if isinstance(body.get("name"), (str, type(None))):
        body = {**body, "name": f"name-{choice}"}
    return body if case.path == "/api/bots" or "url" in body else {"command": "", **body}


def mostly_real(generated, collection):
    """An id that is made up gets no further than a 404."""
    real = FIXTURES["ids"].get(collection)
    choice = zlib.crc32(repr(generated).encode())
    is_from_an_answer = re.fullmatch("[0-9a-f]{8,}", str(generated))
    if not real or is_from_an_answer or choice % 4 == 0 or type(generated) is not type(real[0]):
        return generated
    return real[choice // 4 % len(real)]


@schemathesis.hook
def before_call(ctx, case, kwargs):
    case.body = made_safe(mostly_acceptable(case))
    case.query = made_safe(dict(case.query or {}))
    for collection, name in re.findall(r"(\w+)/{(\w+)}", case.path):
        generated = case.path_parameters[name]
        if case.method != "DELETE" or not case.path.endswith(f"{collection}/{{id}}"):
            case.path_parameters[name] = mostly_real(generated, collection)
        elif generated in FIXTURES["ids"].get(collection, []):
            case.path_parameters[name] = "spared"


@schemathesis.hook
def filter_failure(ctx, failure, case, response):
    """Passes what the API's manual promises and its description cannot say."""
    is_outside_failure = response.status_code == 502 and type(failure).__name__ == "ServerError"
    # No body is an empty object, and a field that answers always hold may have a default in requests.
    is_defaulted = re.search("Missing request body|access -> Missing required", failure.message)
    return not (is_outside_failure or is_defaulted)
