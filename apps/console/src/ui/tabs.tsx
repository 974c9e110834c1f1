import type { ReactNode } from 'react';
import { Link } from 'wouter';
import { words } from '../text/format.ts';
import { useAddress } from './address.ts';
import { type Option, Select } from './controls.tsx';

/** The option that the address names, or else the first. */
export function useChoice<Choice extends string>(param: string, options: readonly Choice[]): Choice {
  const named = useAddress().param(param);
  return options.find((option) => option === named) ?? (options[0] as Choice);
}

interface ChoiceProps {
  param: string;
  options: readonly string[];
}

export function Tabs({ param, options }: ChoiceProps): ReactNode {
  const address = useAddress();
  const chosen = useChoice(param, options);
  return (
    <nav className="tabs" aria-label={words(param)}>
      {options.map((option, index) => (
        <Link
          key={option}
          replace
          href={address.with({ [param]: index === 0 ? undefined : option })}
          aria-current={option === chosen ? 'true' : undefined}
        >
          {words(option)}
        </Link>
      ))}
    </nav>
  );
}

export function Filter({
  param,
  options,
  label = words,
}: ChoiceProps & { label?(option: string): string }): ReactNode {
  const address = useAddress();
  const value = address.param(param) ?? '';
  const offered = [...new Set([...options, value])].filter(Boolean);
  return (
    <Select
      label={words(param)}
      value={value}
      options={[['', `Any ${param}`], ...offered.map((option): Option => [option, label(option)])]}
      onChange={(chosen) => address.change({ [param]: chosen })}
    />
  );
}
