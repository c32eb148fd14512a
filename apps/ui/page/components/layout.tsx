import type { ComponentChildren } from 'preact'
import { Icon, type IconName } from './icon.js'

export type Tone = 'neutral' | 'good' | 'accent' | 'warn' | 'bad'

type Parent = { children?: ComponentChildren }

export const Badge = ({ tone = 'neutral', children }: Parent & { tone?: Tone }) => (
  <span class={`badge ${tone}`}>{children}</span>
)

interface CardProps extends Parent {
  title: string
  /** Follows the title. */
  about?: ComponentChildren
  actions?: ComponentChildren
}

export const Card = ({ title, about, actions, children }: CardProps) => (
  <section class="card" aria-label={title}>
    <header>
      <div class="heading">
        <h2>{title}</h2>
        {about}
      </div>
      {actions && <div class="actions">{actions}</div>}
    </header>
    {children}
  </section>
)

export const Panel = ({ title, actions, children }: Omit<CardProps, 'about'>) => (
  <div class="panel">
    <header>
      <h3>{title}</h3>
      {actions && <div class="actions">{actions}</div>}
    </header>
    {children}
  </div>
)

export const Empty = ({ icon, title, children }: Parent & { icon: IconName; title: string }) => (
  <div class="empty">
    <Icon name={icon} />
    <h2>{title}</h2>
    {children}
  </div>
)

export const Note = ({ tone, icon, children }: Parent & { tone: Tone; icon?: IconName }) => (
  <div class={`note ${tone}`}>
    <Icon name={icon ?? 'alert'} />
    {children}
  </div>
)

export const Facts = ({ facts }: { facts: Record<string, ComponentChildren> }) => (
  <dl class="facts">
    {Object.entries(facts)
      .filter(([, value]) => value)
      .map(([name, value]) => (
        <div key={name}>
          <dt>{name}</dt>
          <dd>{value}</dd>
        </div>
      ))}
  </dl>
)
