import { expect, test } from 'vitest'
import { startFleet } from '../fleet/index.js'
import { connectionOf, goTo, openTab, press, region, shows, startUi } from './browser.js'
import { examine } from './examine.js'
import { connectAgent } from './greenhouse.js'

const mark = (bench, text) => ['mark', { bench, text, confirm: true }]

test('in a fleet, the page shows and stops the chosen bench, and the list stops all', async () => {
  const fleet = await startFleet()
  const b1 = await fleet.addBench('b1', { labels: { board: 'nucleo' } })
  const b2 = await fleet.addBench('b2', { config: '[policy]\naccess = "ask"' })
  const agent = await connectAgent([], { env: fleet.env('alice') })
  const page = await openTab((await startUi('', { env: fleet.env('olga') })).url)
  await shows(region(page, 'b1'), /relay0.*board=nucleo/)

  await press(page, 'Open b2')
  await goTo(page, 'Activity')
  await shows(connectionOf(page), 'Live')
  await agent.call(...mark('b1', 'elsewhere'))
  const asked = agent.call(...mark('b2', 'here'))
  await shows(page.getByRole('banner'), /alice.*asks/)
  await press(page, 'Allow')
  expect((await asked).ok).toBe(true)
  await shows(page.getByRole('main'), 'text="here"')
  expect(await page.getByText('elsewhere').count()).toBe(0)
  expect([b1.ledger(), b2.ledger()]).toEqual([['elsewhere'], ['here']])

  await press(page, 'Stop')
  await shows(page.getByRole('banner'), 'The bench is stopped')
  expect((await agent.call(...mark('b1', 'still'))).ok).toBe(true)
  await press(page, 'b2: change bench')
  await shows(region(page, 'b2'), 'stopped')
  await examine(page, 'fleet')
  await press(page, 'Stop all')
  await shows(region(page, 'b1'), 'stopped')
  expect((await agent.call(...mark('b1', 'late'))).text).toMatch('latched')

  await press(page, 'Open b1')
  await shows(connectionOf(page), 'Live')
  await b1.member.close()
  await shows(page.getByRole('banner'), /Offline.*No connection to the bench/)
})
