import type { ChangeEvent, InputHTMLAttributes, ReactNode } from 'react';
import { Field, type FieldProps } from './form.tsx';

export interface Bound<Value> {
  value: Value;
  onChange(value: Value): void;
}

type Labelled = Omit<FieldProps, 'children'>;

/** Gives the `value` and `onChange` of the control for each part of a form's state. */
export function binder<State extends object>(
  state: State,
  setState: (next: State) => void,
): <Part extends keyof State>(part: Part) => Bound<State[Part]> {
  return (part) => ({ value: state[part], onChange: (value) => setState({ ...state, [part]: value }) });
}

/** What was typed, or nothing for a field that was left blank. */
export function given(text: string): string | undefined {
  return text.trim() || undefined;
}

type Attributes = Omit<InputHTMLAttributes<Element>, 'name' | 'value' | 'onChange'>;

/** With `rows`, it takes several lines. */
export function TextField({
  label,
  name,
  hint,
  optional,
  onChange,
  ...control
}: Labelled & Bound<string> & Attributes & { rows?: number }): ReactNode {
  const Control = control.rows ? 'textarea' : 'input';
  const change = ({ target }: ChangeEvent<HTMLInputElement | HTMLTextAreaElement>): void =>
    onChange(target.value);
  return (
    <Field label={label} name={name} hint={hint} optional={optional}>
      <Control autoComplete="off" {...control} onChange={change} />
    </Field>
  );
}

/** A value that is its own label, or a value and its label. */
export type Option = string | [value: string, label: string];

const pairOf = (option: Option): [string, string] => (typeof option === 'string' ? [option, option] : option);

interface SelectProps<Value> extends Bound<Value> {
  /** Its name for a screen reader, unless it stands in a `Field`. */
  label?: string;
  disabled?: boolean;
  required?: boolean;
  options: readonly Option[];
}

export function Select<Value extends string>({
  label,
  options,
  onChange,
  ...control
}: SelectProps<Value>): ReactNode {
  return (
    <select {...control} aria-label={label} onChange={({ target }) => onChange(target.value as Value)}>
      {options.map(pairOf).map(([option, text]) => (
        <option key={option} value={option}>
          {text}
        </option>
      ))}
    </select>
  );
}

export function SelectField<Value extends string>({
  label,
  name,
  hint,
  optional,
  ...control
}: Labelled & SelectProps<Value>): ReactNode {
  return (
    <Field label={label} name={name} hint={hint} optional={optional}>
      <Select {...control} />
    </Field>
  );
}

export function Checkbox({ value, onChange, children }: Bound<boolean> & { children: ReactNode }): ReactNode {
  return (
    <label className="row">
      <input type="checkbox" checked={value} onChange={({ target }) => onChange(target.checked)} />
      {children}
    </label>
  );
}

/** Any number of the options, in the order in which they are offered. */
export function Checkboxes<Value extends string>({
  label,
  options,
  value: ticked,
  onChange,
}: Bound<Value[]> & { label: string; options: readonly Option[] }): ReactNode {
  const pairs = options.map(pairOf) as [Value, string][];
  const toggle = (toggled: Value): void =>
    onChange(pairs.map(([one]) => one).filter((one) => ticked.includes(one) !== (one === toggled)));
  return (
    <fieldset>
      <legend>{label}</legend>
      <div className="row wrap">
        {pairs.map(([option, text]) => (
          <label key={option} className="row snug">
            <input type="checkbox" checked={ticked.includes(option)} onChange={() => toggle(option)} />
            {text}
          </label>
        ))}
      </div>
    </fieldset>
  );
}
