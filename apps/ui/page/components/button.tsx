import type { ComponentChildren } from 'preact'
import { useState } from 'preact/hooks'
import { Icon, type IconName } from './icon.js'

interface ButtonProps {
  look?: 'primary' | 'quiet'
  icon?: IconName
  /** What a screen reader and a tooltip say, where the text is missing or too short. */
  label?: string
  disabled?: boolean
  /** Without it, the button submits its form. It shows as busy until a promise settles. */
  onClick?(): unknown
  children?: ComponentChildren
}

export function Button({ look, icon, label, disabled, onClick, children }: ButtonProps) {
  const [isBusy, setBusy] = useState(false)
  async function click() {
    if (isBusy) return
    setBusy(true)
    await onClick?.()
    setBusy(false)
  }
  return (
    <button
      type={onClick ? 'button' : 'submit'}
      class={`button ${look ?? ''} ${children ? '' : 'square'}`}
      aria-label={label}
      aria-busy={isBusy}
      title={label}
      disabled={disabled}
      onClick={click}
    >
      {icon && <Icon name={icon} />}
      {children}
    </button>
  )
}

interface SwitchProps {
  label: string
  /** Undefined if it is not known. A click does not move the switch: only this does. */
  isOn: boolean | undefined
  onChange(isOn: boolean): unknown
}

export const Switch = ({ label, isOn, onChange }: SwitchProps) => (
  <button
    type="button"
    role="switch"
    class={isOn === undefined ? 'switch unknown' : 'switch'}
    aria-label={isOn === undefined ? `${label} (its state is not known)` : label}
    aria-checked={isOn === true}
    onClick={() => onChange(!isOn)}
  />
)
