import type { Device } from '../../src/bench-state.js'
import { hexAddress } from '../../src/sources.js'
import { Button } from '../components/button.js'
import { Badge, Panel } from '../components/layout.js'
import { count } from '../format.js'
import { act } from '../session/calls.js'
import { Freshness } from './reading.js'
import { type FoundChip, scanOf } from './sources.js'

const DIGITS = [...'0123456789ABCDEF']
const SHOWN_CANDIDATES = 3

async function scan(device: Device): Promise<void> {
  const tool = device.tools.includes('i2c_identify') ? 'i2c_identify' : 'i2c_scan'
  await act(tool, { device: device.name })
}

/** Laid out as i2cdetect prints it. */
const Grid = ({ chips }: { chips: FoundChip[] }) => (
  <div
    class="i2c-grid"
    role="img"
    aria-label={`A map of the bus, with ${count(chips.length, 'chip')}`}
  >
    {['', ...DIGITS].map((digit) => (
      <span key={digit}>{digit}</span>
    ))}
    {DIGITS.slice(0, 8).flatMap((row) => [
      <span key={row}>{row}0</span>,
      ...DIGITS.map((column) => {
        const addr = Number.parseInt(row + column, 16)
        const isFound = chips.some((chip) => chip.addr === addr)
        const isReserved = addr < 0x03 || addr > 0x77
        return (
          <i key={row + column} class={isFound ? 'found' : isReserved ? 'reserved' : undefined}>
            {isFound && row + column}
          </i>
        )
      }),
    ])}
  </div>
)

function describeGuess({ candidates = [] }: FoundChip): string {
  if (candidates.length === 0) return 'not identified'
  const more = candidates.length - SHOWN_CANDIDATES
  return `may be ${candidates.slice(0, SHOWN_CANDIDATES).join(', ')}${more > 0 ? ` or ${more} more` : ''}`
}

export function I2cMap({ device }: { device: Device }) {
  const { chips, reading } = scanOf(device)
  const silent = device.chips.flatMap(({ addr, chip }) =>
    addr === undefined || chips.some((each) => each.addr === addr) ? [] : [{ addr, chip }],
  )
  const hasScan = reading !== undefined && !reading.error
  return (
    <Panel
      title="I2C bus"
      actions={
        <>
          {reading && <Freshness reading={reading} />}
          <Button onClick={() => scan(device)}>Scan</Button>
        </>
      }
    >
      <div class="i2c">
        <Grid chips={chips} />
        <ul class="chips">
          {[...chips, ...silent].map((found: FoundChip) => {
            const names = device.chips.filter(({ addr }) => addr === found.addr)
            const chip = found.chip ?? names[0]?.chip
            return (
              <li key={`${found.addr} ${found.chip}`} title={found.evidence}>
                <code>{hexAddress(found.addr)}</code>
                <span>
                  <b>{names.map(({ name }) => name).join(', ')}</b>{' '}
                  <span class={found.chip ? undefined : 'hint'}>
                    {chip ?? describeGuess(found)}
                  </span>{' '}
                  {hasScan && !chips.includes(found) && <Badge tone="warn">no answer</Badge>}
                </span>
              </li>
            )
          })}
          {!reading && <li class="hint">Scan to find the chips on this bus, and to name them.</li>}
          {reading?.error && <li class="error">{reading.error}</li>}
          {hasScan && chips.length === 0 && (
            <li class="hint">No chip answered. Check the wiring, power and pull-ups.</li>
          )}
        </ul>
      </div>
    </Panel>
  )
}
