// A user's own program: it prints a line at start-up, and then answers each byte with the next.
#define REGISTER(address) (*(volatile unsigned *)(address))
#define USART2_SR REGISTER(0x40004400)
#define USART2_DR REGISTER(0x40004404)
#define USART2_BRR REGISTER(0x40004408)
#define USART2_CR1 REGISTER(0x4000440c)

enum { SR_RXNE = 1 << 5, SR_TXE = 1 << 7, CR1_RE = 1 << 2, CR1_TE = 1 << 3, CR1_UE = 1 << 13 };

static void put(char byte) {
  while (!(USART2_SR & SR_TXE)) continue;
  USART2_DR = byte;
}

// Renode needs no clock enables or pin functions, so a real chip would stay silent.
void on_reset(void) {
  USART2_BRR = 16000000 / 115200;
  USART2_CR1 = CR1_UE | CR1_TE | CR1_RE;
  for (const char *text = "Hello from my own program\r\nBOOT\n"; *text; text++) put(*text);
  for (;;)
    if (USART2_SR & SR_RXNE) put(USART2_DR + 1);
}

__attribute__((section(".vectors"), used)) static void (*const vectors[15])(void) = {on_reset};
