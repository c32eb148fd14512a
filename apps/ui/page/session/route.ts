import { signal } from '@preact/signals'

const read = () => {
  const [screen = '', detail = ''] = location.hash.slice(1).split('/')
  return { screen, detail }
}

/** `#tools/i2c_read` is the screen `tools` with the detail `i2c_read`. */
export const route = signal(read())

addEventListener('hashchange', () => {
  route.value = read()
})
