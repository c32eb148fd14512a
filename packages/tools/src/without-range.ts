import { arg, type Field } from '@claw/core'

/** A whole number whose range is checked but, to save a model's tokens, not advertised. */
export const withoutRange = (field: Field<number>) => arg.custom({ type: 'integer' }, field.parse)
