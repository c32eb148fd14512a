"""A USBTMC instrument on dummy_hcd. It prints each command, and replies with a line of its input."""

import os
import struct
import sys
import threading

FUNCTION, GADGET = sys.argv[1:]
DEV_DEP_MSG_OUT, DEV_DEP_MSG_IN = 1, 2
HEADER = struct.Struct("<BBBxIB3x")
END_OF_MESSAGE = 1
SETUP_EVENT = 4
GET_CAPABILITIES = 7


def descriptors(packet_bytes: int) -> bytes:
    interface = bytes([9, 4, 0, 0, 2, 0xFE, 3, 0, 0])
    bulk = (struct.pack("<BBBBHB", 7, 5, address, 2, packet_bytes, 0) for address in (0x01, 0x82))
    return interface + b"".join(bulk)


def serve_control() -> None:
    while True:
        _, request, _, _, length, kind = struct.unpack("<BBHHHB3x", os.read(control, 12))
        if kind == SETUP_EVENT and request == GET_CAPABILITIES:
            os.write(control, bytes([1, 0, 0, 1]).ljust(length, b"\0"))


# FunctionFS takes the descriptors for full and high speed, and then the strings.
control = os.open(f"{FUNCTION}/ep0", os.O_RDWR)
body = struct.pack("<III", 0b11, 3, 3) + descriptors(64) + descriptors(512)
os.write(control, struct.pack("<II", 3, 8 + len(body)) + body)
os.write(control, struct.pack("<IIII", 2, 16, 0, 0))
threading.Thread(target=serve_control, daemon=True).start()
requests = os.open(f"{FUNCTION}/ep1", os.O_RDWR)
replies = os.open(f"{FUNCTION}/ep2", os.O_RDWR)
with open(f"{GADGET}/UDC", "w") as udc:
    udc.write("dummy_udc.0")

while True:
    try:
        message = os.read(requests, 512)
    except BrokenPipeError:  # Unplugged.
        break
    kind, tag, inverse, size, _ = HEADER.unpack_from(message)
    if kind == DEV_DEP_MSG_OUT:
        os.write(1, message[HEADER.size :][:size])
    elif kind == DEV_DEP_MSG_IN:
        reply = sys.stdin.buffer.readline()
        header = HEADER.pack(kind, tag, inverse, len(reply), END_OF_MESSAGE)
        os.write(replies, header + reply + bytes(-len(reply) % 4))
