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
    case.body = made_safe(case.body)
    case.query = made_safe(dict(case.query or {}))
    if case.method != "DELETE":
        for collection, name in re.findall(r"(\w+)/{(\w+)}", case.path):
            case.path_parameters[name] = mostly_real(case.path_parameters[name], collection)
