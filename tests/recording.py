"""`toolsoak record` as a process."""

import os
import re
import signal
import subprocess
import sys

import httpx


class Recording:
    def __init__(self, server, out, *options, **variables):
        command = [sys.executable, "-m", "toolsoak", "record", "--server", server, "--port", "0", "--out", out]
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
        self.process = subprocess.Popen([*command, *options], env=os.environ | variables, **pipes)
        self.url = httpx.URL(re.search(r"http://\S+", self.wait_for("Recording"))[0])
        self.client = httpx.Client(base_url=self.url.copy_with(path="/"), trust_env=False, timeout=120)

    def wait_for(self, text):
        return next(line for line in self.process.stdout if text in line)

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
