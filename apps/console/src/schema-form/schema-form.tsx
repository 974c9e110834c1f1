import { type Json, type JsonObject, stringifyJson } from '@synod/contracts';
import { type ChangeEvent, type ReactElement, type ReactNode, useId } from 'react';
import { useKept } from '../api/kept.ts';
import { visible } from '../text/visible.ts';
import { Field } from '../ui/form.tsx';
import { faultIn, fieldsOf, readField, readFields, readWhole, type SchemaField, textOf } from './fields.ts';

type Control = HTMLInputElement | HTMLTextAreaElement | HTMLSelectElement;

/** The fields and the JSON are kept apart, so that going from one to the other loses neither. */
interface Typed {
  /** By property. */
  texts: Record<string, string>;
  /** Until it is edited, it shows what the fields hold. */
  json?: string;
  isJson?: boolean;
}

const NOTHING: Typed = { texts: {} };

/** The controls for an object's schema, and what they hold. What its fields cannot express can be typed as JSON. */
export function useSchemaForm(
  schema: Json | undefined,
  wholeLabel: string,
  keptAs: string,
): { controls: ReactNode; read(): JsonObject; forget(): void } {
  const id = useId();
  const [typed, setTyped, forget] = useKept(keptAs, NOTHING);
  const fields = fieldsOf(schema);
  const isJson = fields.length === 0 || typed.isJson === true;
  const held = readFields(fields, typed.texts);
  const json = typed.json ?? (fields.length > 0 ? stringifyJson(held, 2) : '');

  const parts = fields.map((field) => (
    <SchemaControl
      key={field.key}
      field={field}
      value={textOf(field, typed.texts)}
      onChange={(text) => setTyped({ ...typed, texts: { ...typed.texts, [field.key]: text } })}
    />
  ));
  const whole = (
    <Field label={wholeLabel} hint="A JSON object." optional={fields.length === 0}>
      <textarea
        rows={rowsFor(json, 3)}
        {...checked(json, readWhole, (text) => setTyped({ ...typed, json: text }))}
      />
    </Field>
  );
  const controls = (
    <>
      {isJson ? whole : parts}
      {fields.length > 0 && (
        <div className="choice">
          <input
            id={id}
            type="checkbox"
            checked={isJson}
            onChange={() => setTyped({ ...typed, isJson: !isJson })}
          />
          <label htmlFor={id}>Enter as JSON</label>
        </div>
      )}
    </>
  );
  return { controls, read: () => (isJson ? readWhole(json) : held), forget };
}

interface Checked {
  value: string;
  onChange(event: ChangeEvent<Control>): void;
  ref(control: Control | null): void;
}

/** A fault is set at every render, since text that was kept comes back without a change. */
function checked(value: string, read: (text: string) => unknown, set: (text: string) => void): Checked {
  return {
    value,
    onChange: ({ target }) => set(target.value),
    ref: (control) => control?.setCustomValidity(faultIn(() => read(value))),
  };
}

function rowsFor(text: string, fewest: number): number {
  return Math.min(Math.max(text.split('\n').length, fewest), 12);
}

interface Props {
  field: SchemaField;
  value: string;
  onChange(text: string): void;
}

function SchemaControl(props: Props): ReactNode {
  const { key, label, hint, required, control } = props.field;
  if (control === 'choices') return <Choices {...props} />;
  return (
    <Field label={visible(label)} name={`/${key}`} hint={hint && visible(hint)} optional={!required}>
      {controlFor(props)}
    </Field>
  );
}

function controlFor({ field, value, onChange }: Props): ReactElement<object> {
  const required = field.required && field.blank === undefined;
  const shared = { ...checked(value, (text) => readField(field, text), onChange), required };
  switch (field.control) {
    case 'choice':
      return (
        <select {...shared}>
          <option value="">Choose…</option>
          {field.choices.map(([choice, label, description]) => (
            <option key={choice} value={choice}>
              {visible(description ? `${label}: ${description}` : label)}
            </option>
          ))}
        </select>
      );
    case 'number':
    case 'integer':
      return <input type="number" step={field.control === 'number' ? 'any' : 1} {...shared} />;
    default:
      return <textarea rows={rowsFor(value, field.control === 'text' ? 1 : 3)} {...shared} />;
  }
}

/** Any number of a field's choices. Its value is the JSON text of their list. */
function Choices({ field: { label, hint, required, choices }, value, onChange }: Props): ReactNode {
  const id = useId();
  const chosen = new Set((JSON.parse(value || '[]') as unknown[]).map((one) => JSON.stringify(one)));
  function toggle(choice: string): void {
    const next = choices.map(([one]) => one).filter((one) => chosen.has(one) !== (one === choice));
    onChange(next.length > 0 ? `[${next.join()}]` : '');
  }
  return (
    <fieldset className="field">
      <legend>
        {visible(label)} {!required && <span className="muted small">optional</span>}
      </legend>
      {hint && <span className="muted small">{visible(hint)}</span>}
      {choices.map(([choice, title, description], index) => (
        <div key={choice} className="choice">
          <input
            id={`${id}-${index}`}
            type="checkbox"
            checked={chosen.has(choice)}
            aria-describedby={description && `${id}-${index}-hint`}
            onChange={() => toggle(choice)}
          />
          <label htmlFor={`${id}-${index}`}>{visible(title)}</label>
          {description && (
            <span id={`${id}-${index}-hint`} className="muted small">
              {visible(description)}
            </span>
          )}
        </div>
      ))}
    </fieldset>
  );
}
