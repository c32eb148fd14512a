import { rmSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { setImmediate } from 'node:timers/promises'
import { createFolder } from '@claw/fixtures'
import { expect, onTestFinished, test } from 'vitest'
import { DeviceFile } from './device-file.js'

const { signal } = new AbortController()

async function open(path = join(createFolder({ node: '' }), 'node')) {
  const file = new DeviceFile(path, { permission: 'Join the group.' }, async () => ({ close() {} }))
  await file.open()
  onTestFinished(() => file.close())
  return file
}

test('a missing node is no_device, with the fix for that', async () => {
  const file = new DeviceFile(join(createFolder(), 'node'), { no_device: 'Turn it on.' })
  const message = `${file.path} does not exist (ENOENT). Turn it on.`
  expect(() => file.locate()).toThrow(message)
  await expect(file.open()).rejects.toMatchObject({ code: 'no_device', message })
})

test('a node that was unplugged is not live, even when another has its path', async () => {
  const file = await open()
  expect(file.isLive).toBe(true)
  rmSync(file.path)
  writeFileSync(file.path, '')
  expect(file.isLive).toBe(false)
})

test("jobs never overlap, and a job's errno is explained without harming the next", async () => {
  const file = await open()
  const steps = []
  const first = file.run(async () => {
    await setImmediate()
    steps.push('first')
    throw Object.assign(new Error(), { code: 'EACCES' })
  })
  await Promise.all([
    expect(first).rejects.toMatchObject({
      code: 'permission',
      message: expect.stringMatching(/Join the group/),
    }),
    file.run(() => steps.push('second')),
  ])
  expect(steps).toEqual(['first', 'second'])
})

test('closing waits for the running job, and a later job is refused', async () => {
  const file = await open()
  const wasLive = file.run(() => setImmediate().then(() => file.isLive))
  file.close()
  await expect(file.run(expect.unreachable)).rejects.toMatchObject({ code: 'disconnected' })
  expect(await wasLive).toBe(true)
})

test('a job that is cancelled while it waits is not run', async () => {
  const file = await open()
  const controller = new AbortController()
  file.run(() => controller.abort())
  await expect(file.run(expect.unreachable, controller.signal)).rejects.toMatchObject({
    code: 'cancelled',
  })
})

test('a second holder gets its turn when the first is done', async () => {
  const first = await open()
  const release = await first.acquire(signal)
  const turn = (await open(first.path)).acquire(signal)
  expect(await Promise.race([turn, setImmediate('waiting')])).toBe('waiting')
  release()
  expect(await turn).toBeTypeOf('function')
})

test('a bus that is never let go is busy, with a pointer to claw serve', async () => {
  const first = await open()
  await first.acquire(signal)
  const error = await (await open(first.path)).acquire(signal).catch((thrown) => thrown)
  expect([error.code, error.message]).toEqual(['busy', expect.stringContaining('claw serve')])
})
