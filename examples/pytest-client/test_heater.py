import pytest

from claw_client import ClawError


def test_the_cabinet_is_at_room_temperature(claw):
    reading = claw.call("sensor_read", name="cabinet")
    assert 10 < reading["values"]["temperature_c"] < 40


def test_a_stop_turns_the_heater_off(claw):
    claw.call("gpio_write", pin="heater", value="on", confirm=True)
    assert claw.call("gpio_read", pin="heater")["value"] == 1
    claw.call("device_stop")
    assert claw.call("gpio_read", pin="heater")["value"] == 0


def test_a_write_needs_confirming(claw):
    with pytest.raises(ClawError) as refusal:
        claw.call("gpio_write", pin="heater", value="on")
    assert refusal.value.code == "confirmation_required"
