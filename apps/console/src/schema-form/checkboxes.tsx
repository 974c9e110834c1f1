import { type ReactNode, useId } from 'react';
import { visible } from '../text/visible.ts';
import type { SchemaField } from './fields.ts';

interface Props {
  field: SchemaField;
  /** The JSON text of the chosen values' list. */
  value: string;
  onChange(text: string): void;
}

/** Any number of a field's choices. */
export function Checkboxes({ field: { label, hint, required, choices }, value, onChange }: Props): ReactNode {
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
