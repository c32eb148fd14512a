// Preloaded into a program, this makes a pty answer as the driver of a USB serial port does. The
// program uses one port. Each level of DTR and RTS is appended to the file that $LINES_FILE names.
//
// $BREAK_ERRNO: starting or ending a break fails with it. Linux's cdc-acm returns EOPNOTSUPP for a
//   device without USB_CDC_CAP_BRK, or EPIPE where it sends the request and the device stalls.
//   usb-serial returns ENOTTY for a driver without break_ctl.
// $STUCK_BREAK: a break starts, and then cannot be ended.
// $MACOS_TERMIOS: tcsetattr refuses a structure that holds a nonstandard rate, as macOS does.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <termios.h>

#define BOTHER 0010000

static int lines = TIOCM_DTR | TIOCM_RTS;
static int in_break;

static int fail(int error) {
  errno = error;
  return -1;
}

static int set_lines(int next) {
  lines = next;
  const char *path = getenv("LINES_FILE");
  FILE *file = path ? fopen(path, "a") : NULL;
  if (!file) return 0;
  fprintf(file, "dtr=%d rts=%d\n", !!(lines & TIOCM_DTR), !!(lines & TIOCM_RTS));
  return fclose(file);
}

static int set_break(int on) {
  const char *error = getenv("BREAK_ERRNO");
  if (error) return fail(atoi(error));
  if (in_break && getenv("STUCK_BREAK")) return fail(EPIPE);
  in_break = on;
  return 0;
}

int ioctl(int fd, unsigned long request, ...) {
  va_list rest;
  va_start(rest, request);
  int *argument = va_arg(rest, int *);
  va_end(rest);
  switch (request) {
    case TIOCMGET: *argument = lines; return 0;
    case TIOCMSET: return set_lines(*argument);
    case TIOCSBRK: return set_break(1);
    case TIOCCBRK: return set_break(0);
  }
  int (*real)(int, unsigned long, ...) = dlsym(RTLD_NEXT, "ioctl");
  return real(fd, request, argument);
}

int tcsetattr(int fd, int when, const struct termios *settings) {
  if (getenv("MACOS_TERMIOS") && (settings->c_cflag & CBAUD) == BOTHER) return fail(EINVAL);
  int (*real)(int, int, const struct termios *) = dlsym(RTLD_NEXT, "tcsetattr");
  return real(fd, when, settings);
}
