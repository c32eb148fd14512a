import { type CapabilityDefinition, ClawError, type Inspection, suggest } from '@claw/core'

// In plain JavaScript, a misspelt member would remove a ceiling or a release without a word.

const MEMBERS = {
  capability: [
    'name',
    'commands',
    'ruleKeys',
    'amounts',
    'pins',
    'safeState',
    'sideEffects',
    'describe',
  ],
  command: ['inspect', 'checkResponse', 'merge'],
  inspection: ['effect', 'targets', 'params', 'passive', 'amounts', 'holds', 'tidies'],
  hold: ['output', 'label', 'state', 'release', 'forMs', 'after', 'maxOnMs', 'guarded', 'volatile'],
}

const mistake = (message: string) => new ClawError('internal', message)

function checkMembers(what: string, value: object, kind: keyof typeof MEMBERS): void {
  for (const key in value) {
    if (MEMBERS[kind].includes(key)) continue
    const isMisplaced = kind === 'inspection' && MEMBERS.hold.includes(key)
    const fix = isMisplaced ? 'It goes inside each entry of "holds".' : suggest(key, MEMBERS[kind])
    throw mistake(`${what} has the unknown member "${key}". ${fix}`)
  }
}

export function checkCapabilityMembers(capability: CapabilityDefinition): void {
  const { name, commands } = capability
  checkMembers(`the capability ${name}`, capability, 'capability')
  for (const [key, command] of Object.entries(commands)) {
    if (key.startsWith(`${name}.`))
      throw mistake(`in "commands", write "${key}" as "${key.slice(name.length + 1)}".`)
    checkMembers(`the Command ${name}.${key}`, command, 'command')
  }
}

export function checkInspection(command: string, inspection: Inspection): Inspection {
  const what = `what inspect() returned for ${command}`
  if (inspection instanceof Promise) {
    inspection.catch(() => {})
    throw mistake(`${what} is a promise. Remove "async".`)
  }
  if (typeof inspection !== 'object' || !inspection) throw mistake(`${what} is not an object.`)
  checkMembers(what, inspection, 'inspection')
  for (const hold of inspection.holds ?? []) checkMembers(`a hold of ${command}`, hold, 'hold')
  return inspection
}
