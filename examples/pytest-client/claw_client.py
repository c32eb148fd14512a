"""Calls claw's tools over MCP, with nothing but Python's standard library."""

import json
import os
import shutil
import subprocess


class ClawError(Exception):
    """A call failed. `code` is claw's error code, such as "denied" or "no_ack"."""

    def __init__(self, code, message):
        super().__init__(message)
        self.code = code


class Claw:
    """Starts `claw mcp`, with flags such as "--twin". Closing it drives the safe state."""

    def __init__(self, *flags):
        command = shutil.which("claw", path=os.path.abspath("node_modules/.bin")) or "claw"
        self._process = subprocess.Popen(
            [command, "mcp", *flags],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            encoding="utf-8",
        )
        self._last_id = 0
        self._request(
            "initialize",
            protocolVersion="2025-06-18",
            capabilities={},
            clientInfo={"name": "pytest", "version": "1"},
        )
        self._send(method="notifications/initialized")

    def call(self, tool, **arguments):
        """Returns the result's data, or raises ClawError."""
        result = self._request("tools/call", name=tool, arguments=arguments)
        data = result["structuredContent"]
        if result.get("isError"):
            raise ClawError(data["code"], data["error"])
        return data

    def close(self):
        self._process.communicate()

    def _send(self, **message):
        print(json.dumps({"jsonrpc": "2.0", **message}), file=self._process.stdin, flush=True)

    def _request(self, method, **params):
        self._last_id += 1
        self._send(id=self._last_id, method=method, params=params)
        for line in self._process.stdout:
            reply = json.loads(line)
            if "method" in reply or reply.get("id") != self._last_id:
                continue
            if "error" in reply:
                raise ClawError("protocol", reply["error"]["message"])
            return reply["result"]
        raise ClawError("disconnected", "claw ended. Its stderr says why.")
