import type { ToolInfo, ToolResult } from '@claw/core'
import { useId, useState } from 'preact/hooks'
import { Button } from '../components/button.js'
import { Badge, Card, Note, Panel } from '../components/layout.js'
import { callAsking } from '../session/calls.js'
import { bench, server } from '../session/state.js'
import { type FormField, fieldsOf, isPlainList, toArguments } from './arguments.js'

function Control({ field, tool, id }: { field: FormField; tool: string; id: string }) {
  const { name, schema, isRequired, isJson } = field
  const shared = { id, name: `.${name}`, required: isRequired, 'aria-describedby': `${id}-hint` }
  const typed = {
    ...shared,
    spellcheck: false,
    autocapitalize: 'off',
    autocomplete: 'off',
  } as const
  const devices = bench.devices.value.filter(({ tools }) => tools.includes(tool))
  const choices =
    field.choices ?? (name === 'device' && devices.length > 0 && devices.map((each) => each.name))
  if (choices) {
    return (
      <select {...shared}>
        <option value="">{isRequired ? 'Choose' : 'Not set'}</option>
        {choices.map(String).map((choice) => (
          <option key={choice}>{choice}</option>
        ))}
      </select>
    )
  }
  if (!isJson) return <input {...typed} type="text" />
  return (
    <textarea {...typed} rows={2} placeholder={isPlainList(schema) ? 'One per line' : 'JSON'} />
  )
}

function Field({ field, tool }: { field: FormField; tool: string }) {
  const id = useId()
  const { name, schema, isRequired, isJson } = field
  const members = Object.keys((schema.items ?? schema).properties ?? {})
  return (
    <div class={isJson ? 'field wide' : 'field'}>
      <span>
        <label for={id}>{name}</label>
        <small>{isRequired ? 'required' : schema.type}</small>
      </span>
      <Control field={field} tool={tool} id={id} />
      <small id={`${id}-hint`}>
        {schema.description} {members.length > 0 && `Keys: ${members.join(', ')}`}
      </small>
    </div>
  )
}

const Result = ({ result }: { result: ToolResult }) => (
  <Panel
    title="Result"
    actions={
      result.success ? <Badge tone="good">ok</Badge> : <Badge tone="bad">{result.code}</Badge>
    }
  >
    {!result.success && (
      <Note tone="bad">
        <p>{result.error}</p>
      </Note>
    )}
    {result.output && <pre>{result.output}</pre>}
    {Object.keys(result.data).length > 0 && (
      <details>
        <summary>Data</summary>
        <pre>{JSON.stringify(result.data, null, 2)}</pre>
      </details>
    )}
  </Panel>
)

export function ToolForm({ tool }: { tool: ToolInfo }) {
  const [result, setResult] = useState<ToolResult>()
  const [running, setRunning] = useState<AbortController>()
  const fields = fieldsOf(tool.parameters).filter(
    ({ name }) => name !== 'bench' || !server.value.fleet,
  )

  async function run(form: FormData) {
    const cancel = new AbortController()
    setResult(undefined)
    setRunning(cancel)
    try {
      const args = toArguments(fields, (name) => String(form.get(`.${name}`)))
      setResult(await callAsking(tool.name, args, cancel.signal))
    } catch (thrown) {
      const error = (thrown as Error).message
      setResult({ success: false, code: 'invalid_argument', error, output: '', data: {} })
    }
    setRunning(undefined)
  }

  return (
    <Card title={tool.name} about={tool.canWrite && <Badge tone="warn">can write</Badge>}>
      <form
        class="panel"
        onSubmit={(event) => {
          event.preventDefault()
          if (!running) void run(new FormData(event.currentTarget))
        }}
      >
        <p class="description">{tool.description}</p>
        <div class="fields">
          {fields.map((field) => (
            <Field key={field.name} field={field} tool={tool.name} />
          ))}
        </div>
        <div class="actions">
          <Button look="primary" icon="play">
            {running ? 'Running' : 'Run'}
          </Button>
          {running && <Button onClick={() => running.abort()}>Cancel the call</Button>}
          {!running && tool.parameters.properties?.confirm && (
            <p class="hint">A write shows what it will do, and asks first.</p>
          )}
        </div>
      </form>
      <div aria-live="polite">{result && <Result result={result} />}</div>
    </Card>
  )
}
