// Compiling the bundle takes longer than most commands do, so V8's bytecode for it is kept.
const fs = require('node:fs')
const { createRequire } = require('node:module')
const { dirname, join } = require('node:path')
const { Script } = require('node:vm')
const { crc32 } = require('node:zlib')

const SUM_BYTES = 4

/**
 * A cache holds only the functions that its command ran, so each command has its own. They are
 * inside the install: only someone who could change claw's code can change them.
 */
function cachePath(bundle) {
  const command = process.argv.slice(2).find((word) => /^[a-z][a-z\d]{0,15}$/.test(word))
  const name = [process.version, process.arch, command ?? 'help'].join('-')
  return join(bundle, '../../node_modules/.cache/claw', name)
}

/** V8 checks only lengths. This sum also finds a damaged cache, and one of another build. */
const checksum = (sourceSum, bytecode) => crc32(bytecode, sourceSum)

function readCache(path, sourceSum) {
  try {
    const file = fs.readFileSync(path)
    const bytecode = file.subarray(SUM_BYTES)
    return file.readUint32BE() === checksum(sourceSum, bytecode) ? bytecode : undefined
  } catch {
    return undefined
  }
}

/** An install may be read-only, and a disk full. The next start is then only slower. */
function writeCache(path, sourceSum, script) {
  const partial = `${path}.${process.pid}`
  try {
    fs.mkdirSync(dirname(path), { recursive: true })
    fs.writeFileSync(partial, '')
    const [sum, bytecode] = [Buffer.alloc(SUM_BYTES), script.createCachedData()]
    sum.writeUint32BE(checksum(sourceSum, bytecode))
    fs.writeFileSync(partial, Buffer.concat([sum, bytecode]))
    fs.renameSync(partial, path)
  } catch {
    if (fs.existsSync(partial)) fs.unlinkSync(partial)
  }
}

/** `sudo claw` must leave no files of root's in a user's install. */
const ownsInstall = (bundle) => !process.geteuid || process.geteuid() === fs.statSync(bundle).uid

/** V8 refuses bytecode that was made under other flags, so only a run with none may save it. */
function onPlainSuccess(save) {
  if (process.execArgv.length > 0 || process.env.NODE_OPTIONS) return
  const { cachedDataVersionTag } = require('node:v8')
  const tag = cachedDataVersionTag()
  process.once('exit', (status) => status === 0 && cachedDataVersionTag() === tag && save())
}

/** Runs a CommonJS bundle, as `require` would. */
exports.run = (bundle) => {
  if (process.versions.bun || process.versions.deno) return require(bundle)
  const [path, source] = [cachePath(bundle), fs.readFileSync(bundle)]
  const sourceSum = crc32(source)
  const cachedData = readCache(path, sourceSum)
  const wrapped = `(function (require, __filename) {${source}\n})`
  const script = new Script(wrapped, { filename: bundle, cachedData })
  if (!cachedData && ownsInstall(bundle)) onPlainSuccess(() => writeCache(path, sourceSum, script))
  script.runInThisContext()(createRequire(bundle), bundle)
}
