// claw's firmware for the Nucleo-F401RE. It answers the line protocol on USART2.
// A pin is its number in requests, and a set of pins is a mask of those.
#pragma once
#include <stdbool.h>

#include "stm32f401.h"

#define COUNT(array) (sizeof(array) / sizeof *(array))

// main.c
extern volatile uint32_t now_ms;
// False if the flag is still clear after a few milliseconds.
bool await_flag(const Register *status, uint32_t flag);

// serial.c
enum { NOTHING = -1 };
void serial_start(void);
void on_serial(void);
// The next byte or NOTHING. A zero stands for bytes that were damaged or lost.
int serial_read(void);
void print(const char *text);
void print_number(const char *before, uint32_t value, unsigned decimals);

// lines.c
void lines_take(char byte);

// requests.c
enum { MAX_ARGUMENTS = 3 };
typedef struct {
  const char *name;
  // A letter for each: a number (n), a pull (u), any pin (p), or a pin that may be driven (o).
  const char *arguments;
  // Prints the reply, less its line end.
  void (*answer)(const uint32_t *arg);
} Request;
// Ends with one that has no name.
extern const Request REQUESTS[];

// pins.c. D0 and D1 are the serial port, and the debug pins have no number at all.
enum { FIRST_PIN = 2, PIN_A0 = 16, PIN_BUTTON = 22, PIN_COUNT };
typedef struct {
  Port port;
  uint8_t bit;
} Pad;
extern const Pad PADS[PIN_COUNT];
void pins_start(void);
void pad_connect(Pad pad, unsigned alternate_function);
void pad_set_mode(Pad pad, Mode mode);
void pad_set_pull(Pad pad, Pull pull);
Mode pin_mode(unsigned pin);
Pull pin_pull(unsigned pin);
bool pin_read(unsigned pin);
void pin_write(unsigned pin, bool level);

// adc.c
enum { ANALOG_INPUTS = 6 };
// Millivolts, or NOTHING if the converter did not finish.
int adc_read_mv(unsigned input);

// pwm.c. Only the pins below A0 have it.
enum { MAX_PWM_HZ = 1000000, FULL_DUTY = 65535 };
uint32_t pwm_pins(void);
bool pwm_shares_channel(unsigned pin, unsigned other);
// Whether this frequency on `pin` would change that of `other`.
bool pwm_would_retime(unsigned pin, unsigned other, uint32_t hz);
// Gives the duty that it really set.
uint32_t pwm_set(unsigned pin, uint32_t hz, uint32_t duty);
uint32_t pwm_centihertz(unsigned pin);

// edges.c
typedef struct {
  uint16_t rises, falls;
  bool level;
} Edges;
void edges_start(void);
void on_edge(void);
// The pin that has this pin's interrupt line: itself, unless another is being watched there.
unsigned edges_owner(unsigned pin);
Edges edges_watch(unsigned pin);
// Stops counting until the next edges_watch.
void edges_pause(unsigned pin);
void edges_expire(void);

// guards.c: the dead-man switch.
extern uint32_t guarded_pins, tripped_pins;
void guard_set(unsigned pin, bool level, uint32_t ms);
void guards_expire(void);
