"""Unit 1 on a loopback port, which it prints, with 2000 addresses in each table."""

import asyncio
import logging

from pymodbus.datastore import ModbusSequentialDataBlock, ModbusServerContext, ModbusSlaveContext
from pymodbus.server.async_io import ModbusTcpServer


def table(*first: int) -> ModbusSequentialDataBlock:
    return ModbusSequentialDataBlock(0, [*first] + [0] * (2000 - len(first)))


async def main() -> None:
    unit = ModbusSlaveContext(
        hr=table(), co=table(), ir=table(0x1234, 0xFFFE), di=table(0, 1), zero_mode=True
    )
    context = ModbusServerContext({1: unit}, single=False)
    server = ModbusTcpServer(context, address=("127.0.0.1", 0))
    serving = asyncio.create_task(server.serve_forever())
    await server.serving
    print(server.server.sockets[0].getsockname()[1], flush=True)
    await serving


# pymodbus logs each closed connection as an error.
logging.disable(logging.ERROR)
asyncio.run(main())
