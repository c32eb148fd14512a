import { execFileSync } from 'node:child_process'
import { chmodSync, statSync, symlinkSync } from 'node:fs'
import { join } from 'node:path'
import { describe, expect, it } from 'vitest'
import { AARDVARK, createMachine, PI } from '../../test/machine.js'
import { checkMachine } from './machine-checks.js'

const check = (machine, ...loaded) => checkMachine(machine, { loaded, served: false })

describe('the checks of a machine', () => {
  it('find nothing wrong with a bus that is there, open and in use', () => {
    expect(check(createMachine({ 'dev/i2c-1': '' }), '@claw/linux-i2c')).toEqual([])
  })

  it("say how to enable a Pi's buses, which is a problem only for one that is in use", () => {
    expect(check(createMachine({ ...PI, 'dev/i2c-20': '' }), '@claw/linux-i2c')).toMatchObject([
      { status: 'problem', mend: 'sudo raspi-config nonint do_i2c 0' },
      { status: 'hint', mend: 'sudo raspi-config nonint do_spi 0' },
    ])
  })

  it("do not count a Pi 5's boot flash and HDMI buses as hardware to set up", () => {
    const files = {
      ...PI,
      'proc/device-tree/compatible': 'raspberrypi,5-model-b\0brcm,bcm2712\0',
      'dev/spidev10.0': '',
      'dev/i2c-13': '',
      'sys/class/i2c-dev/i2c-13/name': '107d508200.i2c\n',
    }
    const machine = createMachine(files, { closed: ['spidev10.0', 'i2c-13'] })
    expect(check(machine, '@claw/linux-spi')).toMatchObject([
      { status: 'hint', mend: 'sudo raspi-config nonint do_i2c 0' },
      { status: 'problem', mend: 'sudo raspi-config nonint do_spi 0' },
    ])
    expect(
      check(
        createMachine({ ...files, 'dev/i2c-1': '', 'dev/spidev1.0': '' }),
        '@claw/linux-spi',
        '@claw/linux-i2c',
      ),
    ).toEqual([])
  })

  it('say to load i2c-dev where the kernel has a bus with no node', () => {
    const machine = createMachine({ 'sys/bus/i2c/devices/i2c-0/name': 'SMBus' })
    expect(check(machine, '@claw/linux-i2c')).toMatchObject([{ mend: 'sudo modprobe i2c-dev' }])
  })

  it('name the group to join', () => {
    const group = `dialout:x:${statSync(createMachine({}).root).gid}:\n`
    const machine = createMachine({ 'dev/ttyUSB0': '', 'etc/group': group }, { closed: ['USB0'] })
    chmodSync(join(machine.root, 'dev/ttyUSB0'), 0o660)
    expect(check(machine, '@claw/pico')).toMatchObject([
      { status: 'problem', subject: '/dev/ttyUSB0', mend: 'sudo usermod -aG dialout $USER' },
    ])
  })

  it('give a udev rule where no group has the node', () => {
    const [finding] = check(createMachine(AARDVARK, { closed: ['012'] }), '@claw/aardvark')
    expect(finding).toMatchObject({ code: 'permission', subject: '/dev/bus/usb/001/012' })
    const [echo] = finding.mend.split(' | ')
    expect(execFileSync('sh', ['-c', echo], { encoding: 'utf8' })).toMatch(
      /^SUBSYSTEM=="usb", ATTR{idVendor}=="0403", ATTR{idProduct}=="e0d0", MODE="0660", GROUP="[\w.-]+"\n$/,
    )
  })

  it('name the process that holds a port, unless a claw server may', () => {
    const files = { 'dev/ttyACM0': '', 'proc/7/comm': 'minicom\n', 'proc/7/fd/0': '' }
    const machine = createMachine(files)
    symlinkSync('/dev/ttyACM0', join(machine.root, 'proc/7/fd/3'))
    expect(check(machine, '@claw/serial')).toMatchObject([
      { code: 'busy', message: expect.stringContaining('minicom (pid 7)'), mend: 'kill 7' },
    ])
    expect(checkMachine(machine, { loaded: ['@claw/serial'], served: true })).toEqual([])
  })

  it('take in a built-in port that discovery found, and no port twice', () => {
    const files = { 'dev/ttyS1': '', 'dev/ttyS3': '', 'dev/ttyUSB0': '' }
    const machine = createMachine(files, { closed: Object.keys(files) })
    const bench = { loaded: ['@claw/serial'], served: false, ports: ['/dev/ttyS1', '/dev/ttyUSB0'] }
    expect(checkMachine(machine, bench)).toMatchObject([
      { subject: '/dev/ttyUSB0' },
      { subject: '/dev/ttyS1', mend: expect.stringContaining('KERNEL=="ttyS1"') },
    ])
  })

  it('name the package that attached hardware lacks', () => {
    expect(check(createMachine(AARDVARK, { missing: ['@claw/aardvark'] }))).toMatchObject([
      { status: 'problem', subject: 'Aardvark', mend: 'node ./release/add.mjs aardvark' },
    ])
  })

  it('hint at a package that is installed and not in the config', () => {
    expect(check(createMachine(AARDVARK))).toMatchObject([
      { status: 'hint', message: 'To use it, add "@claw/aardvark" to plugins.' },
    ])
  })

  it("take no other FTDI part for an Aardvark, nor a PC's GPIO for a Pi's", () => {
    const files = { ...AARDVARK, 'sys/bus/usb/devices/1-2/idProduct': '6001', 'dev/gpiochip0': '' }
    expect(check(createMachine(files))).toEqual([])
  })
})
