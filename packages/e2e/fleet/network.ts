import { execFileSync } from 'node:child_process'
import { start } from './index.js'

const HOLD = ['sh', '-c', 'echo ready; exec sleep 600']

/** The words that run a command in the namespaces of this process. */
const enter = ({ child }) => ['nsenter', `-t${child.pid}`, '-U', '-n', '--preserve-credentials']

const run = ([file, ...args], script) =>
  execFileSync(file, [...args, 'sh', '-ec', script], {
    env: { PATH: '/usr/sbin:/usr/bin' },
  })

/** A hub, and machines that each have a cable to it. Nothing touches this machine's own network. */
export async function createNetwork() {
  const holder = start(['unshare', '--map-root-user', '--net', ...HOLD])
  await holder.shows('ready')
  const hub = enter(holder)
  const address = '10.77.0.1'
  run(hub, `ip link set lo up; ip addr add ${address}/32 dev lo`)
  let count = 0

  async function addMachine() {
    const number = ++count
    const own = start([...hub, 'unshare', '--net', ...HOLD])
    await own.shows('ready')
    const [cable, net] = [`cable${number}`, `10.77.${number}`]
    run(
      hub,
      `ip link add ${cable} type veth peer name eth0 netns ${own.child.pid}
       ip addr add ${net}.1/24 dev ${cable}; ip link set ${cable} up`,
    )
    const inside = enter(own)
    run(
      inside,
      `ip addr add ${net}.2/24 dev eth0; ip link set eth0 up; ip route add default via ${net}.1`,
    )
    return {
      inside,
      unplug: () => run(hub, `ip link set ${cable} down`),
      plugIn: () => run(hub, `ip link set ${cable} up`),
    }
  }

  return { hub, address, addMachine }
}
