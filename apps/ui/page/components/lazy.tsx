import type { ComponentType } from 'preact'
import { useEffect, useState } from 'preact/hooks'
import { Note } from './layout.js'

/** A component whose code is fetched when it is first shown. */
export function lazy<Props extends object>(load: () => Promise<ComponentType<Props>>) {
  return (props: Props) => {
    const [loaded, setLoaded] = useState<{ Loaded?: ComponentType<Props> }>()
    useEffect(() => {
      load().then(
        (Loaded) => setLoaded({ Loaded }),
        () => setLoaded({}),
      )
    }, [])
    if (!loaded) return null
    if (loaded.Loaded) return <loaded.Loaded {...props} />
    return (
      <Note tone="bad">
        <p>This part of the page did not load. Check that claw ui is running, and reload.</p>
      </Note>
    )
  }
}
