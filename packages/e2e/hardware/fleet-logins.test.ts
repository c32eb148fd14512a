// What each login may do under the config that claw prints, on Debian's nats-server.
import { execFileSync } from 'node:child_process'
import { readFileSync, statSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { createFolder, runClaw } from '@claw/fixtures'
import { joinFleet, serveFleet } from '@claw/fleet'
import { boot } from '@claw/runtime'
import { connect, nkeyAuthenticator, nkeys } from '@nats-io/transport-node'
import { expect, test } from 'vitest'
import {
  closing,
  createBenchFolder,
  eventually,
  freePort,
  startFleet,
  startServer,
} from '../fleet/index.js'

const confirm = true

/** A plain NATS client, and whether the server lets it use a subject. */
async function connectAs({ nats, creds }) {
  const authenticator = nkeyAuthenticator(Buffer.from(readFileSync(creds, 'utf8').trim()))
  const client = closing(await connect({ servers: nats, authenticator }))
  const refused = []
  void (async () => {
    for await (const { error } of client.status()) refused.push(error?.subject)
  })()
  const may = (act) => async (subject) => {
    act(subject)
    await client.flush()
    await client.flush()
    return !refused.splice(0).includes(subject)
  }
  return {
    client,
    mayPublish: may((subject) => client.publish(subject, '{}')),
    mayRead: may((subject) => client.subscribe(subject, { callback() {} })),
  }
}

async function bootLedger() {
  const { cwd, env, ...folder } = createBenchFolder()
  return { ...folder, claw: closing(await boot(undefined, { cwd, env, served: true })) }
}

test('`claw fleet config` prints a config with no secret, and keeps the keys that exist', async () => {
  const [cwd, listen] = [createFolder(), `127.0.0.1:${await freePort()}`]
  const print = (users) =>
    runClaw(['fleet', 'config', '--benches', 'b1', '--users', users, '--listen', listen], { cwd })
  await print('alice')
  const creds = join(cwd, 'fleet-keys/alice.nk')
  const key = readFileSync(creds, 'utf8')
  const { stdout } = await print('alice,bob')
  expect(readFileSync(creds, 'utf8')).toBe(key)
  expect(statSync(creds).mode & 0o777).toBe(0o600)
  expect(stdout).not.toContain(key.trim())
  await startServer(stdout)
  const nats = `nats://${listen}`
  closing(await joinFleet({ nats, creds, skipTools: true }))
  await expect(joinFleet({ nats })).rejects.toThrow('refused the login')
})

test('each login can use only the subjects that have its own name and role', async () => {
  const fleet = await startFleet()
  const table = {
    alice: [
      ['mayPublish', 'to.b1.caller.alice.x.open', true],
      ['mayRead', 'from.*.caller.alice.x.*', true],
      ['mayPublish', 'to.b1.caller.bob.x.open', false],
      ['mayPublish', 'to.b1.operator.alice.x.open', false],
      ['mayRead', 'from.*.caller.bob.*.*', false],
      ['mayRead', 'from.*.*.*.*.*', false],
      ['mayRead', '>', false],
      ['mayRead', 'to.b1.*.*.*.*', false],
      ['mayPublish', 'from.b1.caller.bob.x.answer', false],
      ['mayPublish', 'news.b1', false],
      ['mayPublish', 'claim.b1', false],
    ],
    olga: [
      ['mayPublish', 'to.b1.operator.olga.x.open', true],
      ['mayPublish', 'to.b1.caller.alice.x.open', false],
      ['mayRead', 'from.*.caller.alice.*.*', false],
    ],
    b2: [
      ['mayPublish', 'from.b2.caller.alice.x.answer', true],
      ['mayPublish', 'from.b1.caller.alice.x.answer', false],
      ['mayPublish', 'to.b1.bench.b2.x.open', false],
      ['mayPublish', 'to.b1.caller.b2.x.open', false],
      ['mayPublish', 'news.b1', false],
      ['mayRead', 'to.b1.*.*.*.*', false],
      ['mayRead', 'from.b1.caller.*.*.*', false],
    ],
  }
  for (const [name, rows] of Object.entries(table)) {
    const client = await connectAs(fleet.login(name))
    for (const [act, subject, allowed] of rows) {
      expect(await client[act](`claw.v1.${subject}`), `${name} ${act} ${subject}`).toBe(allowed)
    }
  }
})

test('a user cannot call as another, approve, resume, latch or be a bench', async () => {
  const fleet = await startFleet()
  const { claw, ledger } = await fleet.addBench('b1', { config: '[policy]\naccess = "ask"' })
  await expect(fleet.join('alice', { user: 'bob' })).rejects.toThrow('may not call as bob')
  await expect(serveFleet(claw, { ...fleet.login('alice'), bench: 'b2' })).rejects.toThrow(
    'may not be the bench b2',
  )
  const [alice, olga] = await Promise.all(
    ['alice', 'olga'].map((name) => fleet.join(name, { operator: true, bench: 'b1' })),
  )
  await olga.call('operator/attach_approver')
  const waiting = alice.call('mark', { text: 'unapproved', confirm })
  const { id } = await eventually(async () => {
    const { approvals } = (await olga.call('operator/who')).data
    expect(approvals).toHaveLength(1)
    return approvals[0]
  })
  const tries = { answer: { id, allow: true }, attach_approver: {}, resume: {}, unlock: {} }
  for (const [tool, args] of Object.entries(tries)) {
    expect(await alice.call(`operator/${tool}`, args), tool).toMatchObject({ success: false })
  }
  await olga.call('operator/answer', { id, allow: false })
  expect(await waiting).toMatchObject({ code: 'denied' })
  expect(ledger()).toEqual([])

  // Nor can an agent that was given an operator's login.
  for (const view of [await fleet.join('alice', { operator: true }), await fleet.join('olga')]) {
    expect((await view.call('device_stop', { latch: true })).data).toEqual({
      stopped: ['b1/relay0'],
    })
  }
})

test('a session whose every message is repeated, then and after a restart, writes once', async () => {
  const port = await freePort()
  await startServer(`listen: "127.0.0.1:${port}"`)
  const nats = `nats://127.0.0.1:${port}`
  const { claw, ledger } = await bootLedger()
  const warnings = []
  const member = await serveFleet(claw, {
    nats,
    bench: 'b1',
    onWarning: (text) => warnings.push(text),
  })
  expect(warnings.join()).toMatch('asks for no login')
  const echo = closing(await connect({ servers: nats, noEcho: true }))
  const sent = []
  const callback = (_, { subject, data }) =>
    sent.push([subject, data]) && echo.publish(subject, data)
  echo.subscribe('claw.v1.to.b1.>', { callback })
  await echo.flush()

  const write = async (text) => {
    const bench = await joinFleet({ nats, bench: 'b1' })
    expect(await bench.call('mark', { text, confirm })).toMatchObject({ success: true })
    await bench.close()
  }
  await write('once')
  await member.close()
  closing(await serveFleet(claw, { nats, bench: 'b1' }))
  for (const message of sent) echo.publish(...message)
  await echo.flush()
  await write('after')
  expect(ledger()).toEqual(['once', 'after'])
})

test('TLS is used, and a server that the CA did not sign is refused', async () => {
  const folder = createFolder()
  const certify = (name) => {
    const [cert, key] = ['pem', 'key'].map((end) => join(folder, `${name}.${end}`))
    const words = `req -x509 -newkey ed25519 -nodes -subj /CN=hub -addext subjectAltName=DNS:localhost,IP:127.0.0.1 -out ${cert} -keyout ${key}`
    execFileSync('openssl', words.split(' '), { stdio: 'ignore' })
    return { cert, key }
  }
  const tls = certify('hub')
  const fleet = await startFleet(['b1'], { tls })
  const { claw } = await bootLedger()
  closing(await serveFleet(claw, { ...fleet.login('b1'), bench: 'b1', ca: tls.cert }))
  const alice = await fleet.join('alice', { ca: tls.cert })
  expect(await alice.call('device_list', { bench: 'b1' })).toMatchObject({ success: true })
  await expect(fleet.join('alice', { ca: certify('other').cert })).rejects.toThrow('CLAW_NATS_CA')

  const plain = await startFleet(['b1'])
  const nats = plain.nats.replace('nats:', 'tls:')
  await expect(plain.join('alice', { nats })).rejects.toThrow('TLS on')
})

test("a .creds file and a password work, and each gives the user's name", async () => {
  const [operator, account, user] = [
    nkeys.createOperator(),
    nkeys.createAccount(),
    nkeys.createUser(),
  ]
  const encode = (value) => Buffer.from(JSON.stringify(value)).toString('base64url')
  function sign(signer, subject, name, nats) {
    const claims = {
      iss: signer.getPublicKey(),
      sub: subject.getPublicKey(),
      name,
      nats: { ...nats, version: 2 },
    }
    const text = `${encode({ typ: 'JWT', alg: 'ed25519-nkey' })}.${encode(claims)}`
    return `${text}.${Buffer.from(signer.sign(Buffer.from(text))).toString('base64url')}`
  }
  const limits = { subs: -1, data: -1, payload: -1, conn: -1 }
  const creds = join(createFolder(), 'any.creds')
  writeFileSync(
    creds,
    `-----BEGIN NATS USER JWT-----\n${sign(account, user, 'carol', { type: 'user', ...limits })}\n------END NATS USER JWT------\n\n` +
      `-----BEGIN USER NKEY SEED-----\n${Buffer.from(user.getSeed())}\n------END USER NKEY SEED------\n`,
  )
  const ways = {
    carol: [
      `operator: "${sign(operator, operator, 'o', { type: 'operator' })}"
       resolver: MEMORY
       resolver_preload: { ${account.getPublicKey()}: "${sign(operator, account, 'a', { type: 'account', limits })}" }`,
      (host) => ({ nats: `nats://${host}`, creds }),
    ],
    dave: [
      'authorization { user: dave, password: "p@ss" }',
      (host) => ({ nats: `nats://dave:p%40ss@${host}` }),
    ],
  }
  for (const [name, [config, loginAt]] of Object.entries(ways)) {
    const host = `127.0.0.1:${await freePort()}`
    await startServer(`listen: "${host}"\n${config}`)
    const { claw, log } = await bootLedger()
    closing(await serveFleet(claw, { ...loginAt(host), bench: 'b1' }))
    const bench = closing(await joinFleet({ ...loginAt(host), bench: 'b1' }))
    await bench.call('mark', { text: name, confirm })
    expect((await log()).at(-1)).toMatchObject({ tool: 'mark', user: name })
  }
})
