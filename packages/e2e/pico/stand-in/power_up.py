# What a Pico does before its REPL: runs boot.py and main.py from its flash, the working folder.
import os
import sys

import machine


class _Sys:
    """The interpreter's `sys`, with the board's name in place of this computer's."""

    class implementation:
        _machine = machine.call("describe")

    def __getattr__(self, name: str):
        return getattr(real_sys, name)


real_sys = sys
sys.modules["sys"] = _Sys()

try:
    machine.call("setRunning", True)
    for name in ("boot.py", "main.py"):
        if name in os.listdir():
            with open(name) as source:
                exec(source.read(), {"__name__": "__main__"})
finally:
    del sys.modules["sys"]
    machine.call("setRunning", False)
