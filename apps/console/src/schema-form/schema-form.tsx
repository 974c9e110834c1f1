import type { Json, JsonObject } from '@synod/contracts';
import { type ChangeEvent, type ReactElement, type ReactNode, useState } from 'react';
import { useKept } from '../api/kept.ts';
import { visible } from '../text/visible.ts';
import { Field } from '../ui/form.tsx';
import { Checkboxes } from './checkboxes.tsx';
import { fieldsOf, readField, readFields, type SchemaField } from './fields.ts';

type Control = HTMLInputElement | HTMLTextAreaElement | HTMLSelectElement;

/** The controls for an object's schema, and what they hold. The browser keeps a form with a fault from being sent. */
export function useSchemaForm(
  schema: Json | undefined,
  wholeLabel: string,
  keptAs: string,
): { controls: ReactNode; read(): JsonObject; forget(): void } {
  const [fields] = useState(() => fieldsOf(schema, wholeLabel));
  const [texts, setTexts, forget] = useKept(
    keptAs,
    fields.map(({ initial }) => initial),
  );
  const controls = fields.map((field, index) =>
    field.control === 'choices' ? (
      <Checkboxes
        key={field.key}
        field={field}
        value={texts[index] ?? ''}
        onChange={(text) => setTexts(texts.with(index, text))}
      />
    ) : (
      <Field
        key={field.key}
        label={visible(field.label)}
        hint={field.hint && visible(field.hint)}
        optional={!field.required}
      >
        {controlFor(field, texts[index] ?? '', (text) => setTexts(texts.with(index, text)))}
      </Field>
    ),
  );
  return { controls, read: () => readFields(fields, texts), forget };
}

function faultIn(field: SchemaField, text: string): string {
  try {
    readField(field, text);
    return '';
  } catch (error) {
    return (error as Error).message;
  }
}

function controlFor(field: SchemaField, value: string, set: (text: string) => void): ReactElement<object> {
  function onChange({ target }: ChangeEvent<Control>): void {
    target.setCustomValidity(faultIn(field, target.value));
    set(target.value);
  }
  const shared = { value, onChange, required: field.required };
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
      return (
        <textarea
          rows={Math.min(Math.max(value.split('\n').length, field.control === 'text' ? 1 : 3), 12)}
          {...shared}
        />
      );
  }
}
