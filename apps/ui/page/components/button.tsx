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
  /** A click does not move the switch: only this does. */
  isOn: boolean
  onChange(isOn: boolean): unknown
}

export const Switch = ({ label, isOn, onChange }: SwitchProps) => (
  <button
    type="button"
    role="switch"
    class="switch"
    aria-label={label}
    aria-checked={isOn}
    onClick={() => onChange(!isOn)}
  />
)

interface OutputProps extends Pick<SwitchProps, 'onChange'> {
  name: string
  isOn: boolean | undefined
}

/** An output whose state is not known gets two buttons, so that "off" is never behind an "on". */
export const OutputSwitch = ({ name, isOn, onChange }: OutputProps) => (
  <span class="output-switch">
    {isOn === undefined ? (
      <>
        <Button label={`Turn off ${name}`} onClick={() => onChange(false)}>
          off
        </Button>
        <Button label={`Turn on ${name}`} onClick={() => onChange(true)}>
          on
        </Button>
      </>
    ) : (
      <Switch label={`Turn on ${name}`} isOn={isOn} onChange={onChange} />
    )}
  </span>
)
