# claw's firmware for the Raspberry Pi Pico, on MicroPython 1.21 or later.
# It answers the line protocol on the USB port. Ctrl-C leaves it for the REPL.
import select
import sys
from array import array
from time import sleep_us, ticks_add, ticks_diff, ticks_ms

from machine import ADC, PWM, Pin, SoftI2C, SoftSPI, mem32

MAX_BYTES = 4096
MAX_LINE = 2 * MAX_BYTES + 128
MAX_OPERATIONS = 8
MAX_GUARD_MS = 600_000
EDGE_WATCH_MS = 5000
# Interrupts from a fast signal would starve the dead-man switch, so after this many they stop
# until the next request.
EDGE_BUDGET = 100
POLL_MS = 10
FIRST_ADC_PIN = 26
ADC_VOLTS = 3.3
PWM_HZ = (10, 10_000_000)
# The software buses time half a clock in whole microseconds.
BUS_HZ = (1000, 500_000)
STRETCH_US = 200_000
PULLS = {"UP": Pin.PULL_UP, "DOWN": Pin.PULL_DOWN, "NONE": None}

# GP23 and GP24 run the power supply. On a Pico W, GP25 is the radio's too.
HAS_RADIO = " W " in sys.implementation._machine
PINS = {n: Pin(n, Pin.IN, None) for n in range(29) if n not in (23, 24, 25 if HAS_RADIO else 24)}
# Erratum RP2350-E9: an input that has been high leaks more current than its pull-down can take,
# and stays high. The leak stops while the pad's input is disabled.
HAS_E9 = "RP2350" in sys.implementation._machine
PADS_BANK0_GPIO0 = 0x40038004
PADS_IE = 0x40
PULL_DOWN_US = 100

outputs = set()
pulls = {}  # Pin.init() clears the pull unless it is given again.
pwms = {}  # pin: the hertz asked for
guards = {}  # pin: (level, deadline)
watches = {}  # pin: deadline
rises = array("H", [0] * 29)
falls = array("H", [0] * 29)
edges_left = bytearray(29)
tripped = set()
i2c_buses = {}
was_reset = True


class Refusal(Exception):
    pass


def number(word: str, low: int = 0, high: int = 999_999_999) -> int:
    if not word.isdigit() or len(word) > 9:
        raise Refusal("syntax")
    if not low <= int(word) <= high:
        raise Refusal("range %s is outside %d-%d" % (word, low, high))
    return int(word)


def pin_number(word: str) -> int:
    if number(word) not in PINS:
        raise Refusal("pin GP%s is not free on this board" % word)
    return int(word)


def hex_bytes(word: str) -> bytes:
    try:
        return bytes.fromhex(word)
    except ValueError:
        raise Refusal("syntax")


def listed(pins) -> str:
    return ",".join(str(n) for n in sorted(pins))


def info() -> str:
    return (
        "INFO protocol=1 name=claw-pico version=1 gpio=%s pwm=%s adc=0-2 i2c=4,5 spi=18,19,16,17"
        " bytes=%d line=%d has=pull,release,edges,safe"
    ) % (listed(PINS), listed(PINS), MAX_BYTES, MAX_LINE)


def status() -> str:
    global was_reset
    fields = (was_reset, listed(tripped), listed(guards), listed(pwms))
    was_reset = False
    tripped.clear()
    return "STATUS reset=%d tripped=%s guarded=%s pwm=%s" % fields


# Pins. PWM.deinit() would stop both pins of a slice, so PWM ends by taking the pin back.


def drive(n: int, level: int) -> None:
    PINS[n].init(Pin.OUT, pulls.get(n), value=level)
    pwms.pop(n, None)
    outputs.add(n)


def release(n: int) -> None:
    PINS[n].init(Pin.IN, pulls.get(n))
    pwms.pop(n, None)
    outputs.discard(n)


def require_input(n: int) -> None:
    if n in outputs:
        raise Refusal("busy GP%d is an output: stop or reset the board" % n)


def gpio_pull(pin: str, pull: str) -> None:
    n = pin_number(pin)
    if pull not in PULLS:
        raise Refusal("syntax")
    pulls[n] = PULLS[pull]
    PINS[n].init(pull=pulls[n])


def count_edges(n: int) -> None:
    # A hard interrupt, which must not allocate.
    def count(source: Pin) -> None:
        flags = source.irq().flags()
        if flags & Pin.IRQ_RISING:
            rises[n] = (rises[n] + 1) & 0xFFFF
        if flags & Pin.IRQ_FALLING:
            falls[n] = (falls[n] + 1) & 0xFFFF
        edges_left[n] -= 1
        if not edges_left[n]:
            source.irq(None)

    PINS[n].irq(count, Pin.IRQ_RISING | Pin.IRQ_FALLING, hard=True)


def read_level(n: int) -> int:
    level = PINS[n].value()
    if not (level and HAS_E9 and pulls.get(n) == Pin.PULL_DOWN and n not in outputs):
        return level
    # A disabled input reads 0, which must not count as an edge.
    PINS[n].irq(None)
    pad = PADS_BANK0_GPIO0 + 4 * n
    mem32[pad] &= ~PADS_IE
    sleep_us(PULL_DOWN_US)
    mem32[pad] |= PADS_IE
    if n in watches and edges_left[n]:
        count_edges(n)
    level = PINS[n].value()
    if n in watches and not level:
        falls[n] = (falls[n] + 1) & 0xFFFF
    return level


def gpio_edges(pin: str) -> str:
    n = pin_number(pin)
    read_level(n)  # Frees a pin that E9 holds high, before its edges are reported.
    if n not in watches or not edges_left[n]:
        edges_left[n] = EDGE_BUDGET
        count_edges(n)
    watches[n] = ticks_add(ticks_ms(), EDGE_WATCH_MS)
    return "EDGES %d %d %d" % (rises[n], falls[n], PINS[n].value())


def adc_read(channel: str) -> str:
    n = FIRST_ADC_PIN + number(channel)
    if n not in PINS:
        raise Refusal("pin the analog inputs are 0-2")
    require_input(n)
    volts = ADC(PINS[n]).read_u16() * ADC_VOLTS / 65535
    release(n)  # ADC() turned off the pin's pull and its digital input.
    return "VALUE %.3f" % volts


def pwm_set(pin: str, hz: str, duty: str) -> str:
    n, frequency, high = pin_number(pin), number(hz, *PWM_HZ), number(duty, 0, 65535)
    # Pins 16 apart share a channel, and two channels share a slice and its frequency.
    for other in pwms:
        if other != n and other % 16 == n % 16:
            raise Refusal("busy GP%d has the same PWM channel" % other)
        if other % 16 == (n % 16) ^ 1 and pwms[other] != frequency:
            raise Refusal("busy GP%d has the same timer, at %d Hz" % (other, pwms[other]))
    pwm = PWM(PINS[n], freq=frequency, duty_u16=high)
    pwms[n] = frequency
    outputs.add(n)
    return "PWM %d %d" % (pwm.freq(), pwm.duty_u16())


# Buses. Those in software work on any pins, and tell a NACK from a stuck line.


def bus_pins(word: str, count: int) -> list:
    numbers = [pin_number(pin) for pin in word.split(",")]
    if len(numbers) != count or len(set(numbers)) != count:
        raise Refusal("pin this bus takes %d different pins" % count)
    for n in numbers:
        require_input(n)
    return numbers


def bus_rate(word: str) -> int:
    half_us = -(-BUS_HZ[1] // max(number(word, 1), BUS_HZ[0]))
    return BUS_HZ[1] // half_us


def i2c_operations(words: tuple) -> list:
    if not 1 <= len(words) <= MAX_OPERATIONS or any(word[0] not in "RW" for word in words):
        raise Refusal("syntax")
    writes = [hex_bytes(word[1:]) if word[0] == "W" else b"" for word in words]
    reads = [number(word[1:], 1) if word[0] == "R" else 0 for word in words]
    if max(sum(reads), sum(len(data) for data in writes)) > MAX_BYTES:
        raise Refusal("range over %d bytes" % MAX_BYTES)
    return list(zip(writes, reads))


def open_i2c(sda: int, scl: int, rate: int) -> SoftI2C:
    for n in (sda, scl):
        pulls[n] = Pin.PULL_UP
        PINS[n].init(Pin.OPEN_DRAIN, Pin.PULL_UP, value=1)
    sleep_us(100)  # The weak pull-ups take their time.
    for name, n in (("SDA", sda), ("SCL", scl)):
        if not PINS[n].value():
            raise Refusal("bus %s (GP%d) is stuck low" % (name, n))
    # Making a bus puts a START and a STOP on the wire, so it is made once.
    if (sda, scl, rate) not in i2c_buses:
        i2c_buses.clear()
        i2c_buses[sda, scl, rate] = SoftI2C(PINS[scl], PINS[sda], freq=rate, timeout=STRETCH_US)
    return i2c_buses[sda, scl, rate]


def i2c(pins: str, hz: str, addr: str, *words: str) -> str:
    rate, address, operations = bus_rate(hz), number(addr, 0, 127), i2c_operations(words)
    sda, scl = bus_pins(pins, 2)
    bus = open_i2c(sda, scl, rate)
    received = bytearray()
    try:
        try:
            for data, count in operations:
                bus.start()
                if bus.write(bytes([address << 1 | (count > 0)])) != 1:
                    raise Refusal("nack")
                acknowledged = bus.write(data)
                if acknowledged != len(data):
                    raise Refusal("nack at byte %d of %d" % (acknowledged + 1, len(data)))
                chunk = bytearray(count)
                bus.readinto(chunk)
                received += chunk
        finally:
            bus.stop()
    except OSError:
        raise Refusal("bus SCL (GP%d) was held low" % scl)
    return ("DATA " + received.hex()).strip()


def spi(pins: str, hz: str, mode: str, text: str) -> str:
    rate, spi_mode, data = bus_rate(hz), number(mode, 0, 3), hex_bytes(text)
    if len(data) > MAX_BYTES:
        raise Refusal("range over %d bytes" % MAX_BYTES)
    sck, mosi, miso, cs = bus_pins(pins, 4)
    received = bytearray(len(data))
    pulls[cs] = Pin.PULL_UP
    try:
        drive(cs, 1)
        lines = {"sck": PINS[sck], "mosi": PINS[mosi], "miso": PINS[miso]}
        bus = SoftSPI(rate, polarity=spi_mode >> 1, phase=spi_mode & 1, **lines)
        drive(cs, 0)
        bus.write_readinto(data, received)
    finally:
        drive(cs, 1)
        for n in (sck, mosi, cs):
            release(n)
    return "DATA %s %d" % (received.hex(), rate)


# The dead-man switch.


def safe(pin: str, level: str, ms: str) -> None:
    n = pin_number(pin)
    guards[n] = (number(level, 0, 1), ticks_add(ticks_ms(), number(ms, 1, MAX_GUARD_MS)))


def safe_cancel(pin: str) -> None:
    guards.pop(pin_number(pin), None)


def trip(n: int) -> None:
    drive(n, guards.pop(n)[0])
    tripped.add(n)


def expire(now: int) -> None:
    for n in [n for n in guards if ticks_diff(now, guards[n][1]) >= 0]:
        trip(n)
    for n in [n for n in watches if ticks_diff(now, watches[n]) >= 0]:
        PINS[n].irq(None)
        del watches[n]


# Each request: the fewest and the most words after its name, and what answers it. None is OK.
REQUESTS = {
    "PING": (0, 0, lambda: "PONG"),
    "INFO": (0, 0, info),
    "ECHO": (1, 1, lambda token: "ECHO %d" % number(token)),
    "STATUS": (0, 0, status),
    "GPIO_WRITE": (2, 2, lambda pin, level: drive(pin_number(pin), number(level, 0, 1))),
    "GPIO_READ": (1, 1, lambda pin: "VALUE %d" % read_level(pin_number(pin))),
    "GPIO_PULL": (2, 2, gpio_pull),
    "GPIO_RELEASE": (1, 1, lambda pin: release(pin_number(pin))),
    "GPIO_EDGES": (1, 1, gpio_edges),
    "ADC_READ": (1, 1, adc_read),
    "PWM_SET": (3, 3, pwm_set),
    "I2C": (4, 3 + MAX_OPERATIONS, i2c),
    "SPI": (4, 4, spi),
    "SAFE": (3, 3, safe),
    "SAFE_CANCEL": (1, 1, safe_cancel),
}


def answer(line: str) -> str:
    name, *words = line.split(" ", 4 + MAX_OPERATIONS)
    if name not in REQUESTS:
        return "ERR unknown"
    fewest, most, handler = REQUESTS[name]
    if "" in words or not fewest <= len(words) <= most:
        return "ERR syntax"
    try:
        return handler(*words) or "OK"
    except Refusal as refusal:
        return "ERR %s" % refusal
    except Exception as error:  # Out of memory, say: the guards must go on running.
        return "ERR internal %r" % error


def serve() -> None:
    stdin = sys.stdin.buffer
    poll = select.poll()
    poll.register(stdin, select.POLLIN)
    line, byte = bytearray(MAX_LINE), bytearray(1)
    length, garbled, checked = 0, False, ticks_ms()
    print("\nBOOT")
    while True:
        if ticks_diff(ticks_ms(), checked) >= POLL_MS:
            checked = ticks_ms()
            expire(checked)
        for _ in poll.ipoll(POLL_MS):
            if not stdin.readinto(byte):
                return
            if byte[0] in (10, 13):
                if length or garbled:
                    print("ERR syntax" if garbled else answer(str(line[:length], "ascii")))
                length, garbled = 0, False
            elif length < MAX_LINE and 32 <= byte[0] < 127:
                line[length] = byte[0]
                length += 1
            else:
                garbled = True


try:
    serve()
finally:
    # Nothing will run the guards from here on.
    for guarded in list(guards):
        trip(guarded)
