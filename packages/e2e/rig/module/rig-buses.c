// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * Gives the guest an I2C adapter and an SPI controller wired to QEMU's chip models.
 *
 * Only qemu-system-arm has those models, so rig/run starts one beside the guest: an
 * MPS2 board whose CPU never runs. This driver reads and writes that board's I2C and SPI
 * registers through /dev/hvc0, in QEMU's line-based "qtest" protocol. The only chip
 * behaviour of its own is eeprom_write_cycle.
 */
#include <linux/fs.h>
#include <linux/i2c.h>
#include <linux/i2c-algo-bit.h>
#include <linux/module.h>
#include <linux/platform_device.h>
#include <linux/spi/spi.h>
#include <linux/workqueue.h>

#define I2C_SET		0x4002a000	/* SBCon: two bit-banged wires */
#define I2C_CLEAR	0x4002a004
#define SCL		1
#define SDA		2
#define SPI_CR0		0x40027000	/* PL022 */
#define SPI_CR1		0x40027004
#define SPI_DATA	0x40027008
#define CR0_8_BITS	7
#define CR1_LOOPBACK	1
#define CR1_ENABLE	2
#define EEPROM_ADDR	0x50

/* For tests to switch on, in /sys/module/rig_buses/parameters. ../../README.md describes them. */
static bool sda_stuck_low, like_pi, no_quick_write, eeprom_write_cycle;
module_param(sda_stuck_low, bool, 0644);
module_param(like_pi, bool, 0644);
module_param(no_quick_write, bool, 0644);
module_param(eeprom_write_cycle, bool, 0644);

static struct file *qtest;
static DEFINE_MUTEX(qtest_lock);
static char queued[1024];
static int queued_length, replies_owed;

/* Sends what is queued; returns the low byte of the last reply ("OK 0x...ab"). */
static long exchange(void *unused)
{
	char in[256], hex[3] = "";
	int i, n;
	u8 value;

	if (kernel_write(qtest, queued, queued_length, NULL) != queued_length)
		panic("rig: cannot write to the chip models");
	for (queued_length = 0; replies_owed;) {
		n = kernel_read(qtest, in, sizeof(in), NULL);
		if (n <= 0)
			panic("rig: cannot read from the chip models (%d)", n);
		for (i = 0; i < n; i++) {
			if (in[i] == '\n') {
				replies_owed--;
			} else {
				hex[0] = hex[1];
				hex[1] = in[i];
			}
		}
	}
	return kstrtou8(hex, 16, &value) ? 0 : value;
}

/* Queues one command. Only those that `wait` cost a round trip. */
static __printf(2, 3) u8 command(bool wait, const char *format, ...)
{
	va_list args;
	u8 value = 0;

	mutex_lock(&qtest_lock);
	va_start(args, format);
	queued_length += vsprintf(queued + queued_length, format, args);
	va_end(args);
	replies_owed++;
	/* In a worker, where the caller's signals cannot cut the exchange short. */
	if (wait || queued_length > sizeof(queued) - 128)
		value = work_on_cpu(0, exchange, NULL);
	mutex_unlock(&qtest_lock);
	return value;
}

#define put(address, value)	command(false, "writel %#x %d\n", address, value)
#define get(address)		command(true, "readl %#x\n", address)

static void set_sda(void *data, int high) { put(high ? I2C_SET : I2C_CLEAR, SDA); }
static void set_scl(void *data, int high) { put(high ? I2C_SET : I2C_CLEAR, SCL); }
static int get_sda(void *data) { return (get(I2C_SET) & SDA) && !sda_stuck_low; }
static int get_scl(void *data) { return 1; /* the models never stretch the clock */ }
static void send_stop(struct i2c_adapter *adapter) { get(I2C_SET); }

static struct i2c_algo_bit_data wires = {
	.setsda = set_sda, .setscl = set_scl, .getsda = get_sda, .getscl = get_scl,
	.post_xfer = send_stop, .timeout = HZ,
};
static struct i2c_adapter adapter = { .name = "QEMU chip models", .nr = 1, .algo_data = &wires };

/* A real EEPROM ignores its address while it stores a page. QEMU's model is always ready. */
static int send_to_chips(struct i2c_adapter *adapter, struct i2c_msg *messages, int count)
{
	static bool is_storing;

	if (eeprom_write_cycle && messages->addr == EEPROM_ADDR) {
		if (is_storing) {
			is_storing = false;
			return -ENXIO;
		}
		/* The first two bytes are the memory address. */
		is_storing = count == 1 && !(messages->flags & I2C_M_RD) && messages->len > 2;
	}
	return i2c_bit_algo.master_xfer(adapter, messages, count);
}

/*
 * With like_pi, the results are those of bcm2835_i2c_xfer() in the kernel's i2c-bcm2835.c. It
 * refuses a read that is not the last message, and has one errno for both kinds of NACK, where
 * i2c-algo-bit has ENXIO for an address and EIO for data.
 */
static int transfer(struct i2c_adapter *adapter, struct i2c_msg *messages, int count)
{
	int i, result;

	if (!like_pi)
		return send_to_chips(adapter, messages, count);
	for (i = 1; i < count; i++)
		if (messages[i - 1].flags & I2C_M_RD)
			return -EOPNOTSUPP;
	result = send_to_chips(adapter, messages, count);
	return result == -ENXIO || result == -EIO ? -EREMOTEIO : result;
}

static u32 functionality(struct i2c_adapter *adapter)
{
	u32 all = like_pi ? I2C_FUNC_I2C | I2C_FUNC_SMBUS_EMUL : i2c_bit_algo.functionality(adapter);

	return no_quick_write ? all & ~I2C_FUNC_SMBUS_QUICK : all;
}

static const struct i2c_algorithm algorithm = {
	.master_xfer = transfer, .functionality = functionality,
};

/* Chip select 0 is the flash. Chip select 1 is the PL022's own loopback. */
static void spi_select(struct spi_device *spi, bool level)
{
	put(SPI_CR1, CR1_ENABLE | (spi->chip_select ? CR1_LOOPBACK : 0));
	if (spi->chip_select == 0)
		command(true, "set_irq_in /machine/peripheral/flash ssi-gpio-cs 0 %d\n", level);
}

static int spi_shift(struct spi_controller *c, struct spi_device *spi, struct spi_transfer *t)
{
	const u8 *tx = t->tx_buf;
	u8 *rx = t->rx_buf;
	unsigned int i;

	for (i = 0; i < t->len; i++) {
		put(SPI_DATA, tx ? tx[i] : 0);
		if (rx)
			rx[i] = get(SPI_DATA);
		else
			command(false, "readl %#x\n", SPI_DATA);
	}
	return 0;
}

static int __init rig_init(void)
{
	/* "dh2228fv" is one of the names that the kernel's spidev binds to. */
	struct spi_board_info chip = { .modalias = "dh2228fv", .max_speed_hz = 10000000 };
	struct platform_device *parent = platform_device_register_simple("rig-buses", -1, NULL, 0);
	struct spi_controller *spi;

	qtest = filp_open("/dev/hvc0", O_RDWR | O_NOCTTY, 0);
	if (IS_ERR(qtest) || IS_ERR(parent))
		return -ENODEV;
	put(I2C_SET, SCL | SDA);
	put(SPI_CR0, CR0_8_BITS);

	spi = spi_alloc_master(&parent->dev, 0);
	if (!spi)
		return -ENOMEM;
	spi->bus_num = 0;
	spi->num_chipselect = 2;
	spi->mode_bits = SPI_CPOL | SPI_CPHA | SPI_CS_HIGH;
	spi->bits_per_word_mask = SPI_BPW_MASK(8);
	spi->set_cs = spi_select;
	spi->transfer_one = spi_shift;
	if (spi_register_controller(spi))
		return -ENODEV;
	for (; chip.chip_select < spi->num_chipselect; chip.chip_select++)
		spi_new_device(spi, &chip);

	adapter.dev.parent = &parent->dev;
	if (i2c_bit_add_numbered_bus(&adapter))
		return -ENODEV;
	adapter.algo = &algorithm;
	return 0;
}
module_init(rig_init);
MODULE_LICENSE("Dual MIT/GPL");
