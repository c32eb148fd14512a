// Parts of Raspberry Pi OS's device trees, as the files that the kernel shows. They follow
// bcm2711-rpi-4-b.dts, bcm2712-rpi-5-b.dts and rp1.dtsi, with shorter paths.

/** A string is ended by a NUL, and a number is a big-endian cell. */
const encode = (value) =>
  Buffer.concat(
    [value]
      .flat()
      .map((each) =>
        typeof each === 'string' ? Buffer.from(`${each}\0`) : Buffer.of(0, 0, 0, each),
      ),
  )

const toFiles = (nodes) =>
  Object.fromEntries(
    Object.entries(nodes).flatMap(([path, properties]) =>
      Object.entries(properties).map(([name, value]) => [`${path}/${name}`, encode(value)]),
    ),
  )

/** I2C, SPI and the UART are on. */
export const PI_4 = toFiles({
  aliases: { serial0: '/soc/serial@7e215040' },
  'soc/gpio@7e200000': { compatible: 'brcm,bcm2711-gpio', 'gpio-controller': [] },
  'soc/gpio@7e200000/i2c1': { phandle: 1, 'brcm,pins': [2, 3], 'brcm,function': 4 },
  'soc/gpio@7e200000/spi0_pins': { phandle: 2, 'brcm,pins': [9, 10, 11], 'brcm,function': 4 },
  'soc/gpio@7e200000/spi0_cs_pins': { phandle: 3, 'brcm,pins': [8, 7], 'brcm,function': 1 },
  'soc/gpio@7e200000/uart0_pins': { phandle: 4, 'brcm,pins': [32, 33], 'brcm,function': 7 },
  'soc/gpio@7e200000/uart1_pins': { phandle: 5, 'brcm,pins': [], 'brcm,function': [] },
  'soc/i2c@7e804000': { status: 'okay', 'pinctrl-0': 1 },
  'soc/spi@7e204000': { status: 'okay', 'pinctrl-0': [2, 3] },
  'soc/serial@7e201000': { status: 'okay', 'pinctrl-0': 4 },
  'soc/serial@7e215040': { status: 'okay', 'pinctrl-0': 5 },
})

/** I2C and the UART are on, and the header's SPI is off. */
export const PI_5 = toFiles({
  aliases: { serial0: '/axi/rp1/serial@30000' },
  'axi/rp1/gpio@d0000': { compatible: 'raspberrypi,rp1-gpio', 'gpio-controller': [] },
  'axi/rp1/gpio@d0000/rp1_i2c1_2_3': { phandle: 1, function: 'i2c1', pins: ['gpio2', 'gpio3'] },
  'axi/rp1/gpio@d0000/rp1_spi0_gpio9': {
    phandle: 2,
    function: 'spi0',
    pins: ['gpio9', 'gpio10', 'gpio11'],
  },
  'axi/rp1/gpio@d0000/rp1_uart0_14_15': { phandle: 3 },
  'axi/rp1/gpio@d0000/rp1_uart0_14_15/pin_txd': { function: 'uart0', pins: 'gpio14' },
  'axi/rp1/gpio@d0000/rp1_uart0_14_15/pin_rxd': { function: 'uart0', pins: 'gpio15' },
  'axi/rp1/i2c@74000': { status: 'okay', 'pinctrl-0': 1 },
  'axi/rp1/spi@50000': { status: 'disabled', 'pinctrl-0': 2 },
  'axi/rp1/serial@30000': { status: 'okay', 'pinctrl-0': 3 },
  // The boot flash is on the processor's own pins, which have the same names as the header's.
  'soc/pinctrl@7d504100/spi10_gpio2': {
    phandle: 4,
    function: 'vc_spi0',
    pins: ['gpio2', 'gpio3', 'gpio4'],
  },
  'soc/spi@7d004000': { status: 'okay', 'pinctrl-0': 4 },
})
