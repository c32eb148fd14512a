import dns from 'node:dns'
import { readdirSync, readFileSync } from 'node:fs'
import http from 'node:http'
import https from 'node:https'
import { syncBuiltinESMExports } from 'node:module'
import { join } from 'node:path'
import { Duplex, Readable } from 'node:stream'
import { describe, expect, it, onTestFinished, vi } from 'vitest'
import { createPdf } from '../test/pdf.js'
import { failure, openShelf, startServer } from '../test/shelf.js'
import { download } from './download.js'
import { options } from './options.js'

const PDF = await createPdf(['The first page'])
const sendPdf = (_request, response) => response.end(PDF)
const redirectTo = (location) => (_request, response) => response.writeHead(302, { location }).end()

async function downloadFrom(listener, { path = '/part.pdf', files = {}, ...args } = {}) {
  const server = await startServer(listener)
  const shelf = await openShelf(files, [server.host])
  return { ...shelf, result: await shelf.call('download', { url: server.url + path, ...args }) }
}

describe('download', () => {
  it('follows a redirect, and saves the PDF under the name in its address', async () => {
    const { result, folder, call } = await downloadFrom(
      (request, response) =>
        (request.url === '/moved' ? sendPdf : redirectTo('/moved'))(request, response),
      { path: '/ds/TMP%20102.PDF?ts=1' },
    )
    expect(result.data).toEqual({
      name: 'TMP-102.pdf',
      path: join(folder, 'TMP-102.pdf'),
      bytes: PDF.length,
    })
    expect(readdirSync(folder)).toEqual(['TMP-102.pdf'])
    expect(readFileSync(result.data.path)).toEqual(PDF)
    expect((await call('read', { name: 'tmp102' })).output).toContain('The first page')
  })

  it('keeps a name that looks like a path inside the folder', async () => {
    const { folder } = await downloadFrom(sendPdf, { name: '../../claw.toml' })
    expect(readdirSync(folder)).toEqual(['claw.toml.pdf'])
  })

  it('never replaces a file, and takes the same one again', async () => {
    const { result, folder } = await downloadFrom(sendPdf, { files: { 'PART.pdf': 'mine' } })
    expect(result).toMatchObject(failure('invalid_argument', 'another file is saved as PART.pdf'))
    expect(readFileSync(join(folder, 'PART.pdf'), 'utf8')).toBe('mine')
    const again = await downloadFrom(sendPdf, { files: { 'PART.pdf': PDF } })
    expect(again.result.data.name).toBe('PART.pdf')
  })

  const mebibyte = Buffer.alloc(2 ** 20)
  it.each([
    ['an error page', (_, response) => response.writeHead(404).end(), 'protocol', 'HTTP 404'],
    ['a web page', (_, response) => response.end('<html>'), 'protocol', 'not a PDF'],
    ['half a PDF', (_, response) => response.end(PDF.subarray(0, 300)), 'protocol', 'cut short'],
    ['a loop of redirects', redirectTo('/part.pdf'), 'protocol', 'more than 10 times'],
    ['a redirect off the web', redirectTo('file:///none.pdf'), 'protocol', 'not a web address'],
    [
      'a connection that drops',
      (_, response) =>
        response.writeHead(200, { 'content-length': 9999 }).write(PDF, () => response.destroy()),
      'disconnected',
      'cannot fetch',
    ],
    [
      'a file that declares too much',
      (_, response) => response.writeHead(200, { 'content-length': 2 ** 26 + 1 }).write(PDF),
      'invalid_argument',
      '64 MiB',
    ],
    [
      'a file that sends too much',
      (_, response) => Readable.from(Array(65).fill(mebibyte)).pipe(response),
      'invalid_argument',
      '64 MiB',
    ],
  ])('saves nothing of %s', async (_, listener, code, words) => {
    const { result, call } = await downloadFrom(listener)
    expect(result).toMatchObject(failure(code, words))
    expect((await call('list')).data.files).toEqual([])
  })

  it.each([undefined, 'part.pdf', 'file:///none.pdf', 'data:application/pdf,x'])(
    'refuses the url %j',
    async (url) => {
      const { call } = await openShelf()
      expect(await call('download', { url })).toMatchObject(failure('invalid_argument', '"url"'))
    },
  )

  it('gives up on a server that stalls, at its deadline or when cancelled', async () => {
    const { url, host } = await startServer((_, response) => response.write('%PDF-'))
    const controller = new AbortController()
    const request = { allowHosts: [host], signal: controller.signal, progress() {} }
    await expect(download(new URL(url), { ...request, timeoutMs: 50 })).rejects.toMatchObject({
      code: 'timeout',
    })
    await expect(
      download(new URL(url), { ...request, progress: () => controller.abort() }),
    ).rejects.toMatchObject({
      name: 'AbortError',
    })
  })
})

describe('the address guard', () => {
  it.each(['127.0.0.1', 'localhost', '2130706433', '0x7f.1'])(
    'never connects to a server on %s',
    async (name) => {
      const { port, seen } = await startServer(sendPdf)
      const { call } = await openShelf()
      expect(await call('download', { url: `http://${name}:${port}/a.pdf` })).toMatchObject(
        failure('denied', 'allow_hosts'),
      )
      expect(seen.connections).toBe(0)
    },
  )

  it('checks each redirect by itself', async () => {
    const inner = await startServer(sendPdf)
    const { result } = await downloadFrom(redirectTo(`${inner.url}/a.pdf`))
    expect(result).toMatchObject(failure('denied', inner.host))
    expect(inner.seen.connections).toBe(0)
  })

  it('allows a listed name on any port, however the config spells it', async () => {
    const { port } = await startServer(sendPdf)
    const { call } = await openShelf({}, [' LocalHost '])
    expect(await call('download', { url: `http://localhost:${port}/a.pdf` })).toMatchObject({
      success: true,
    })
  })

  it.each(['http://docs.lab', '*.lab', '10.0.0.0/8', '::1', ''])(
    'refuses %j in allow_hosts',
    (host) => {
      expect(() => options.parse({ allow_hosts: [host] })).toThrow('is not a host')
    },
  )

  /**
   * Returns the verdict on an address, written in a URL and as what a name resolves to. Node's own
   * agents and resolver are replaced, so nothing is looked up or connected to, whatever the verdict.
   */
  async function judge(address: string) {
    const family = address.includes(':') ? 6 : 4
    vi.spyOn(dns, 'lookup').mockImplementation((_name, _options, done) =>
      done(null, [{ address, family }]),
    )
    syncBuiltinESMExports()
    for (const { Agent } of [http, https]) {
      vi.spyOn(Agent.prototype, 'createConnection').mockImplementation(({ host, lookup }) => {
        const socket = new Duplex({ read() {}, write() {} })
        const end = (error?) => setImmediate(() => socket.destroy(error ?? new Error('passed')))
        if (host === 'name.invalid') lookup(host, { all: true }, end)
        else end()
        return socket
      })
    }
    onTestFinished(() => {
      vi.restoreAllMocks()
      syncBuiltinESMExports()
    })
    const request = { allowHosts: [], signal: new AbortController().signal, progress() {} }
    const hosts = [family === 6 ? `[${address}]` : address, 'name.invalid']
    const urls = hosts.flatMap((host) => [`http://${host}/`, `https://${host}/`])
    const errors = await Promise.all(
      urls.map((url) => download(new URL(url), request).catch((error) => error)),
    )
    return [
      ...new Set(errors.map(({ code, message }) => (message.includes('passed') ? 'passed' : code))),
    ]
  }

  it.each([
    ...[
      '0.0.0.0',
      '10.1.2.3',
      '100.64.0.1',
      '169.254.1.1',
      '172.16.0.1',
      '192.168.1.1',
      '224.0.0.1',
    ],
    ...['::', '::1', 'fe80::1', 'fd00::1', '::ffff:10.0.0.1', '64:ff9b::a00:1'],
  ])('refuses %s on the check alone', async (address) => {
    expect(await judge(address)).toEqual(['denied'])
  })

  it.each(['172.32.0.1', '2a00::1'])('passes %s on the check alone', async (address) => {
    expect(await judge(address)).toEqual(['passed'])
  })
})
