"""The page of `lemmac explain`, in Chromium."""

import json
import os
import re
import subprocess
import tempfile
import unittest
from html import unescape
from pathlib import Path
from typing import Any

MARKUP = "</title><img src=x>&amp;"
SOURCE = f"""
define i32 @"{MARKUP}"(i32 %x) {{
  %"<b>shifted" = shl nuw i32 %x, 2
  %quotient = udiv i32 %"<b>shifted", 12
  ret i32 %quotient
}}

define i32 @field(i64 %x, ptr %table) {{
  %low = lshr i64 %x, 3
  %field = and i64 %low, 255
  %slot = getelementptr i32, ptr %table, i64 %field
  %entry = load i32, ptr %slot
  ret i32 %entry
}}
""".encode()
PROBE = """<script>
const texts = (selector) => [...document.querySelectorAll(selector)].map((item) => item.textContent);
[...document.querySelectorAll(".value")].find((value) => value.textContent == "%quotient")?.click();
const found = {stages: texts("section:has(.line.followed) h2"), title: texts("h1")[0], strays: texts("img, b"),
               rules: texts(".rule.followed"), lines: texts(".line.followed"), vetoes: texts(".vetoed")};
document.body.append(Object.assign(document.createElement("output"), {textContent: JSON.stringify(found)}));
</script>"""
QUIET = "--disable-quic --no-first-run --disable-background-networking --disable-component-update --disable-sync"


def explore(source: bytes, function: str) -> Any:
    """What the page shows after a click on %quotient."""
    command = [os.environ["LEMMAC"], "explain", "-", "--function", function]
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        page = Path(folder, "page.html")
        page.write_bytes(subprocess.check_output(command, input=source) + PROBE.encode())
        sandbox = ["--no-sandbox"] if os.geteuid() == 0 else []
        browser = ["chromium", "--headless", "--disable-gpu", *QUIET.split(), *sandbox, f"--user-data-dir={folder}/own"]
        shown = subprocess.run([*browser, "--dump-dom", page.as_uri()], capture_output=True, text=True, check=True)
    return json.loads(unescape(re.findall("<output>(.*)</output>", shown.stdout)[0]))


class Page(unittest.TestCase):
    def test_a_value_is_followed_to_machine_code(self) -> None:
        for source in SOURCE, subprocess.check_output(["llvm-as-22"], input=SOURCE):
            found = explore(source, MARKUP)
            self.assertEqual((found["title"], found["strays"]), (f"@{MARKUP}", []))
            self.assertLessEqual({"input", "gvn", "isel", "regalloc"}, set(found["stages"]))
            self.assertRegex("\n".join(found["lines"]), r"(?s)udiv i32 %x, 3.*UM(UL|ADD)L")
            self.assertRegex(found["rules"][0], r"(?s)udiv.*=>.*proved for all widths")

    def test_a_veto_shows_both_rules(self) -> None:
        self.assertRegex("".join(explore(SOURCE, "field")["vetoes"]), r"(?s)was vetoed.*rule .*keep \w+ against")
