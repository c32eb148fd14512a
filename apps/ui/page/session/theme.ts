import { computed, effect, signal } from '@preact/signals'

const system = matchMedia('(prefers-color-scheme: dark)')
const systemIsDark = signal(system.matches)
const chosen = signal(localStorage.getItem('theme'))

export const theme = computed(() => chosen.value ?? (systemIsDark.value ? 'dark' : 'light'))

export function toggleTheme(): void {
  chosen.value = theme.value === 'dark' ? 'light' : 'dark'
  localStorage.setItem('theme', chosen.value)
}

/** A colour of theme.css, for what is drawn without CSS. */
export const colour = (name: string) =>
  getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim()

system.addEventListener('change', () => {
  systemIsDark.value = system.matches
})
effect(() => {
  document.documentElement.dataset.theme = theme.value
})
