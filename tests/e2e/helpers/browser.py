"""Drives headless Chromium through its DevTools pipe, to read and use a report's page as a person would."""
import base64
import json
import os
import select
import shutil
import socket
import subprocess
import tempfile
from pathlib import Path

FLAGS = ["--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking",
         "--disable-component-update", "--disable-sync", "--remote-debugging-pipe"]
PATIENCE = 60


class Browser:
    def __init__(self, width=1400, height=1000):
        self.profile = tempfile.TemporaryDirectory(ignore_cleanup_errors=True)
        self.pipe, theirs = socket.socketpair()
        flags = [*FLAGS, f"--user-data-dir={self.profile.name}", *(["--no-sandbox"] if os.geteuid() == 0 else [])]
        with theirs:
            # Chromium reads descriptor 3 and writes descriptor 4.
            self.process = subprocess.Popen(
                ["sh", "-c", 'exec "$@" 3<&0 4<&0 </dev/null', "sh", shutil.which("chromium") or "chromium", *flags],
                stdin=theirs, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        self.received, self.serial, self.session = b"", 0, None
        self.problems, self.requests, self.loads = [], [], 0
        target = self.call("Target.createTarget", url="about:blank")
        self.session = self.call("Target.attachToTarget", flatten=True, **target)["sessionId"]
        for domain in ("Page", "Runtime", "Network"):
            self.call(f"{domain}.enable")
        self.call("Emulation.setDeviceMetricsOverride", width=width, height=height, deviceScaleFactor=1, mobile=False)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.pipe.close()
        try:
            self.process.wait(PATIENCE)
        finally:
            self.process.kill()
            self.profile.cleanup()

    def receive(self):
        while b"\0" not in self.received:
            more = self.pipe.recv(1 << 20) if select.select([self.pipe], [], [], PATIENCE)[0] else b""
            assert more, "Chromium does not answer"
            self.received += more
        text, _, self.received = self.received.partition(b"\0")
        message = json.loads(text)
        event = message.get("method")
        self.loads += event == "Page.loadEventFired"
        if event in ("Runtime.exceptionThrown", "Page.javascriptDialogOpening"):
            self.problems.append(message["params"])
        if event == "Network.requestWillBeSent":
            self.requests.append(message["params"]["request"]["url"])
        return message

    def call(self, method, **parameters):
        self.serial += 1
        request = {"id": self.serial, "method": method, "params": parameters}
        if self.session:
            request["sessionId"] = self.session
        self.pipe.sendall(json.dumps(request).encode() + b"\0")
        while (message := self.receive()).get("id") != self.serial:
            pass
        assert "error" not in message and not self.problems, (message, self.problems)
        return message["result"]

    def open(self, page, link=""):
        self.call("Page.navigate", url="about:blank")
        self.wait("location.href == 'about:blank' && document.readyState == 'complete'")
        loads, self.requests = self.loads, []
        self.call("Page.navigate", url=Path(page).resolve().as_uri() + link)
        while self.loads == loads:
            self.receive()

    def value(self, expression):
        result = self.call("Runtime.evaluate", expression=expression, returnByValue=True, awaitPromise=True)
        assert "exceptionDetails" not in result, result
        return result["result"].get("value")

    def wait(self, condition):
        self.value(f"(async () => {{ while (!({condition})) await new Promise(go => setTimeout(go, 2)); }})()")

    def texts(self, selector):
        return self.value(f"[...document.querySelectorAll({json.dumps(selector)})].map(node => node.textContent)")

    def click(self, selector, text=""):
        """Clicks the first match whose text starts with `text`."""
        self.value(f"[...document.querySelectorAll({json.dumps(selector)})]"
                   f".find(node => node.textContent.startsWith({json.dumps(text)})).click()")

    def press(self, *keys):
        for key in keys:
            self.call("Input.dispatchKeyEvent", type="keyDown", key=key, text=key if len(key) == 1 else "")

    def column(self, title):
        """Its cells in the rows of the table of contexts that are in sight."""
        return self.texts(f"#rows span:nth-child({self.texts('#heads button').index(title) + 1})")

    def picked(self):
        """The context that is picked, once its listing is there."""
        context = self.texts("#rows [aria-selected=true] span")[0]
        self.wait(f"document.getElementById('listing').dataset.context == {json.dumps(context)}")
        return context

    def set_dark(self, dark):
        self.call("Emulation.setEmulatedMedia",
                  features=[{"name": "prefers-color-scheme", "value": "dark" if dark else "light"}])

    def screenshot(self, path):
        Path(path).write_bytes(base64.b64decode(self.call("Page.captureScreenshot")["data"]))
