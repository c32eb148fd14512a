# Stands in for the rp2 port's `machine`, with its signatures. Each call goes to rp2040.ts.
import errno
import json

import micropython

_requests, _replies = open(3, "wb"), open(3, "rb")
_pins = {}


def call(name: str, *args):
    _requests.write(json.dumps([name, args]).encode() + b"\n")
    reply = json.loads(_replies.readline())
    for number, flags in reply["interrupts"]:
        _pins[number].irq().fire(flags)
    if reply.get("error") == "ETIMEDOUT":
        raise OSError(errno.ETIMEDOUT)
    if "error" in reply:
        raise ValueError(reply["error"])
    return reply.get("value")


class _Mem32:
    def __getitem__(self, address: int) -> int:
        return call("readRegister", address)

    def __setitem__(self, address: int, value: int) -> None:
        call("writeRegister", address, value)


mem32 = _Mem32()


class _Irq:
    def __init__(self, pin) -> None:
        self.pin, self.handler, self.trigger, self.last = pin, None, 0, 0

    def flags(self) -> int:
        return self.last

    def fire(self, flags: int) -> None:
        self.last = flags & self.trigger
        if self.handler and self.last:
            # As in a hard interrupt, an allocation raises MemoryError.
            micropython.heap_lock()
            try:
                self.handler(self.pin)
            finally:
                micropython.heap_unlock()


class Pin:
    IN, OUT, OPEN_DRAIN = "in", "out", "open-drain"
    PULL_UP, PULL_DOWN = "up", "down"
    IRQ_FALLING, IRQ_RISING = 4, 8

    def __init__(self, number: int, *args, **kwargs) -> None:
        self.number, self._irq = number, _Irq(self)
        _pins[number] = self
        if args or kwargs:
            self.init(*args, **kwargs)

    def init(self, mode=None, pull=None, *, value=None) -> None:
        call("initPin", self.number, mode, pull, value)

    def value(self) -> int:
        return call("readPin", self.number)

    def irq(self, handler=False, trigger=IRQ_FALLING | IRQ_RISING, hard=False) -> _Irq:
        if handler:
            call("watchPin", self.number)
        if handler is not False:
            self._irq.handler, self._irq.trigger, self._irq.last = handler, trigger, 0
        return self._irq


class ADC:
    def __init__(self, pin: Pin) -> None:
        self.number = pin.number
        call("initPin", pin.number, "adc", None, None)

    def read_u16(self) -> int:
        return call("convert", self.number)


class PWM:
    def __init__(self, pin: Pin, *, freq: int, duty_u16: int) -> None:
        self._freq, self._duty = call("startPwm", pin.number, freq, duty_u16)

    def freq(self) -> int:
        return self._freq

    def duty_u16(self) -> int:
        return self._duty


class SoftI2C:
    def __init__(self, scl: Pin, sda: Pin, *, freq: int = 400_000, timeout: int = 50_000) -> None:
        self.bus = (sda.number, scl.number)

    def start(self) -> None:
        call("startI2c", *self.bus)

    def stop(self) -> None:
        call("stopI2c")

    def write(self, data: bytes) -> int:
        return call("writeI2c", data.hex())

    def readinto(self, buffer: bytearray) -> None:
        buffer[:] = bytes.fromhex(call("readI2c", len(buffer)))


class SoftSPI:
    def __init__(
        self, baudrate: int, *, polarity: int, phase: int, sck: Pin, mosi: Pin, miso: Pin
    ) -> None:
        self.bus = ([sck.number, mosi.number, miso.number], polarity << 1 | phase, baudrate)
        call("initSpi", *self.bus)

    def write_readinto(self, data: bytes, buffer: bytearray) -> None:
        buffer[:] = bytes.fromhex(call("transferSpi", *self.bus, data.hex()))
