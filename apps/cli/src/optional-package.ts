import { ClawError } from '@claw/core'
import { howToInstall } from './setup/known-hardware.js'

/** Loads one of the CLI's optional peers, or says how to install it. */
export const loadOptional = <Module>(
  command: string,
  name: string,
  load: () => Promise<Module>,
): Promise<Module> =>
  load().catch((error: NodeJS.ErrnoException) => {
    if (error.code !== 'ERR_MODULE_NOT_FOUND' || !error.message.includes(`'${name}'`)) throw error
    const fix = `\`npm run pack\` makes its tarball. Install it beside claw: ${howToInstall({ plugin: name })}`
    throw new ClawError('unsupported', `${command} needs ${name}, which is not installed. ${fix}`)
  })
