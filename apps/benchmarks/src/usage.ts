import { readdirSync, readFileSync } from 'node:fs'

export function residentMb(pid: number): number {
  const status = readFileSync(`/proc/${pid}/status`, 'utf8')
  return Number(/VmRSS:\s*(\d+)/.exec(status)?.[1]) / 1000
}

export const openDescriptors = (pid: number) => readdirSync(`/proc/${pid}/fd`).length
