"""Opening a page in headless Chromium, and asking it questions."""

import html
import json
import os
import re
import shutil
import subprocess

import pytest

CHROMIUM = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
needs_chromium = pytest.mark.skipif(not CHROMIUM, reason="there is no Chromium on PATH")

_WATCH = """<script>
const problems = [];
addEventListener("error", (event) => problems.push(event.message ?? "a resource failed to load"), true);
addEventListener("securitypolicyviolation", (event) => problems.push(event.blockedURI));
</script>"""
_ASK = """<script>
addEventListener("load", async () => {
  const answer = await (async () => { %s })().catch((error) => void problems.push(error.stack));
  problems.push(...performance.getEntriesByType("resource").map((entry) => entry.name));
  document.body.dataset.answer = JSON.stringify({ answer, problems });
});
</script>"""


def ask_page(page, script):
    """What the body of an async function returns. The page may raise no error, and ask for no resource."""
    text = page.read_text("utf-8").replace("<title>", _WATCH + "<title>", 1)
    probed = page.with_name("probed.html")
    probed.write_text(text + _ASK % script, "utf-8")
    flags = ["--headless", "--disable-gpu", "--disable-background-networking", "--window-size=1280,900"]
    flags += ["--host-resolver-rules=MAP * ~NOTFOUND", f"--user-data-dir={page.with_name('browser')}"]
    flags += ["--no-sandbox"] if os.geteuid() == 0 else []
    command = [CHROMIUM, *flags, "--virtual-time-budget=5000", "--dump-dom", probed.as_uri()]
    ended = subprocess.run(command, capture_output=True, encoding="utf-8", timeout=120, check=False)
    found = re.search(r'<body data-answer="([^"]*)"', ended.stdout)
    assert found, ended.stderr
    report = json.loads(html.unescape(found[1]))
    assert report["problems"] == []
    return report["answer"]
