// Unit 1 on the serial port in argv[1], with 2000 addresses in each table.
#include <modbus/modbus.h>
#include <stdio.h>

int main(int argc, char **argv) {
  modbus_t *server = modbus_new_rtu(argv[argc - 1], 115200, 'N', 8, 1);
  modbus_mapping_t *tables = modbus_mapping_new(2000, 2000, 2000, 2000);
  tables->tab_input_registers[0] = 0x1234;
  tables->tab_input_registers[1] = 0xfffe;
  tables->tab_input_bits[1] = 1;
  modbus_set_slave(server, 1);
  if (modbus_connect(server) == -1) return 1;
  puts("ready");
  fflush(stdout);

  uint8_t request[MODBUS_RTU_MAX_ADU_LENGTH];
  int length;
  while ((length = modbus_receive(server, request)) != -1)
    if (length > 0) modbus_reply(server, request, length, tables);
  perror("modbus_receive");
  return 1;
}
