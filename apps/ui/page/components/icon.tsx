/** Strokes on a grid of 24. */
const PATHS = {
  logo: 'M12 3v5m0 0-7 5 3.5 8M12 8l7 5-3.5 8',
  chip: 'M7 6h10a1 1 0 0 1 1 1v10a1 1 0 0 1-1 1H7a1 1 0 0 1-1-1V7a1 1 0 0 1 1-1ZM10 3v3m4-3v3m-4 12v3m4-3v3M3 10h3m-3 4h3m12-4h3m-3 4h3',
  terminal: 'm5 7 5 5-5 5m8 0h6',
  plot: 'M4 4v16h16M8 15l3.5-5 3.5 3 5-7',
  list: 'M9 6h11M9 12h11M9 18h11M4 6h.5M4 12h.5M4 18h.5',
  sliders: 'M4 7h9m4 0h3M4 17h3m4 0h9M15 4v6M9 14v6',
  stop: 'M8.3 3h7.4L21 8.3v7.4L15.7 21H8.3L3 15.7V8.3ZM8.5 12h7',
  play: 'M8 5v14l11-7Z',
  pause: 'M8 5v14m8-14v14',
  refresh: 'M19.5 14a7.7 7.7 0 1 1-1.5-7l2 2m0-5v5h-5',
  lock: 'M5 11h14v9H5Zm3 0V8a4 4 0 0 1 8 0v3',
  alert: 'M12 4 21.5 20h-19Zm0 6v4m0 3v.1',
  download: 'M12 4v11m-5-4 5 5 5-5M5 20h14',
  close: 'm6 6 12 12M18 6 6 18',
  up: 'm6 15 6-6 6 6',
  down: 'm6 9 6 6 6-6',
  sun: 'M12 8a4 4 0 1 0 0 8 4 4 0 0 0 0-8Zm0-5v1.5m0 15V21M3 12h1.5m15 0H21M5.6 5.6l1 1m10.8 10.8 1 1m0-12.8-1 1M6.6 17.4l-1 1',
  moon: 'M20 14A8.2 8.2 0 1 1 10 4a6.5 6.5 0 0 0 10 10Z',
}

export type IconName = keyof typeof PATHS

export const Icon = ({ name }: { name: IconName }) => (
  <svg class="icon" viewBox="0 0 24 24" aria-hidden="true">
    <path d={PATHS[name]} />
  </svg>
)
