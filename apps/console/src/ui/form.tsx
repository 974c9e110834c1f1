import {
  cloneElement,
  createContext,
  type FormEvent,
  type ReactElement,
  type ReactNode,
  use,
  useId,
  useState,
} from 'react';
import type { ActionState } from '../api/actions.ts';
import { askFor, explain, type Fault } from '../text/refusal.ts';
import { visible } from '../text/visible.ts';

type Control = HTMLInputElement | HTMLTextAreaElement | HTMLSelectElement;

/** What the browser found, by each control's id, and what the server found. */
const Faults = createContext<{ found: Record<string, string>; refused: Fault[] }>({ found: {}, refused: [] });

function faultIn(control: Control): string {
  if (!control.willValidate) return '';
  if (!control.required || control.value.trim() !== '' || control.validity.badInput)
    return control.validationMessage;
  return askFor(control.labels?.[0]?.textContent ?? '', control.tagName === 'SELECT' ? 'Choose' : 'Enter');
}

interface FormProps {
  onSubmit(): void;
  /** Its refusal's faults are shown at the fields that they name. */
  action?: ActionState;
  className?: string;
  children: ReactNode;
}

/** It is not sent while a control has a fault, which is said at its field. */
export function Form({ onSubmit, action, className = 'stack', children }: FormProps): ReactNode {
  const [found, setFound] = useState<Record<string, string>>({});
  const error = action?.refusal?.error;

  function submit(event: FormEvent<HTMLFormElement>): void {
    event.preventDefault();
    // React passes the event on to any form around this one's dialog.
    event.stopPropagation();
    const faulty = [...event.currentTarget.querySelectorAll<Control>('input, textarea, select')].filter(
      faultIn,
    );
    setFound(Object.fromEntries(faulty.map((control) => [control.id, faultIn(control)])));
    const [first] = faulty;
    if (!first) onSubmit();
    else if (first.matches('.field > [id]')) first.focus();
    else first.reportValidity();
  }
  function mend({ target }: FormEvent): void {
    const { id } = target as Control;
    if (found[id]) setFound({ ...found, [id]: '' });
  }
  return (
    <form className={className} noValidate onSubmit={submit} onChange={mend}>
      <Faults value={{ found, refused: error ? explain(error).faults : [] }}>{children}</Faults>
    </form>
  );
}

export interface FieldProps {
  label: string;
  /** The path by which a refusal names it. */
  name?: string;
  hint?: string;
  optional?: boolean;
  children: ReactElement<{ id?: string; 'aria-describedby'?: string; 'aria-invalid'?: boolean }>;
}

export function Field({ label, name, hint, optional, children }: FieldProps): ReactNode {
  const id = useId();
  const { found, refused } = use(Faults);
  const named = refused.find(({ path }) => path === name);
  const fault = found[id] || (named?.isMissing ? askFor(label, 'Enter') : named?.message);
  const notes = [fault && `${id}-fault`, hint && `${id}-hint`].filter(Boolean).join(' ');
  return (
    <div className="field">
      <span>
        <label htmlFor={id}>{label}</label> {optional && <span className="muted small">optional</span>}
      </span>
      {cloneElement(children, { id, 'aria-describedby': notes || undefined, 'aria-invalid': !!fault })}
      {fault && (
        <span id={`${id}-fault`} className="fault">
          {visible(fault)}
        </span>
      )}
      {hint && (
        <span id={`${id}-hint`} className="muted small">
          {hint}
        </span>
      )}
    </div>
  );
}
