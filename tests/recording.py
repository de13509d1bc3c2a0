"""`toolsoak record` and `toolsoak proxy` as processes."""

import os
import re
import signal
import subprocess
import sys

import httpx


class Recording:
    def __init__(self, server, out, *options, **variables):
        self._start("Recording", ["record", "--server", server, "--out", out, *options], variables)

    def _start(self, ready, arguments, variables):
        command = [sys.executable, "-m", "toolsoak", *map(str, arguments), "--port", "0"]
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
        self.process = subprocess.Popen(command, env=os.environ | variables, **pipes)
        self.printed = []
        self.url = httpx.URL(re.search(r"http://[^\s,]+", self.wait_for(ready))[0])
        self.client = httpx.Client(base_url=self.url.copy_with(path="/"), trust_env=False, timeout=120)

    def wait_for(self, text):
        for line in self.process.stdout:
            self.printed.append(line)
            if text in line:
                return line
        raise AssertionError("".join(self.printed))

    def stop(self, ending=signal.SIGINT, status=0):
        """What it printed after the last line that was waited for."""
        self.process.send_signal(ending)
        output = self.process.stdout.read()
        assert self.process.wait() == status, output
        assert "Traceback" not in output
        return output

    def close(self):
        self.client.close()
        with self.process:
            self.process.kill()


class Proxy(Recording):
    def __init__(self, server, *options, **variables):
        self._start("Serving", ["proxy", "--server", server, *options], variables)

    def counts(self):
        lines = (line.split() for line in self.client.get("/metrics").text.splitlines() if line[0] != "#")
        return {name.removeprefix("toolsoak_proxy_").removesuffix("_total"): int(count) for name, count in lines}
