import type { ReactNode } from 'react';
import type { Reading } from '../api/queries.ts';
import { explain } from '../text/refusal.ts';
import { visible } from '../text/visible.ts';
import { Icon } from './icon.tsx';
import type { Tone } from './status.tsx';

interface Message {
  title: string;
  children?: ReactNode;
  action?: ReactNode;
}

export function Notice({ tone, title, children, action }: Message & { tone: Tone }): ReactNode {
  return (
    <div className="notice" data-tone={tone} role={tone === 'bad' ? 'alert' : 'status'}>
      <Icon name={tone === 'waiting' ? 'caution' : tone} />
      <div className="grow">
        <strong>{visible(title)}</strong>
        {children && <div>{children}</div>}
      </div>
      {action}
    </div>
  );
}

export function Empty({ title, children, action }: Message): ReactNode {
  return (
    <div className="empty">
      <strong>{visible(title)}</strong>
      {children && <p className="muted">{children}</p>}
      {action}
    </div>
  );
}

export function Loading(): ReactNode {
  return (
    <div className="loading" role="status" aria-label="Loading">
      <span />
      <span />
      <span />
    </div>
  );
}

/** Why something was refused, and what a person can do about it. */
export function Reasons({ error }: { error: Error }): ReactNode {
  const { message, advice, faults } = explain(error);
  const unsaid = faults.filter((fault) => !message.includes(fault.message));
  const lines = unsaid.map((fault) => [fault.path, fault.message].filter(Boolean).join(': '));
  return (
    <>
      <p className="text">{visible([message, advice].filter(Boolean).join(' '))}</p>
      {lines.length > 0 && <pre>{visible(lines.join('\n'))}</pre>}
    </>
  );
}

/** A read that failed. A change that failed is shown by `Refused`. */
export function Problem({ error, action }: { error: Error | null; action?: ReactNode }): ReactNode {
  if (!error) return null;
  return (
    <Notice tone="bad" title="That did not work." action={action}>
      <Reasons error={error} />
    </Notice>
  );
}

export interface LoadedProps<Data> {
  from: Reading<Data>;
  children(data: Data): ReactNode;
}

/** What was read last stays on the page when a refresh fails; the shell then says that it may be old. */
export function Loaded<Data>({ from, children }: LoadedProps<Data>): ReactNode {
  if (from.data !== undefined) return children(from.data);
  if (!from.error) return <Loading />;
  const retry = (
    <button type="button" className="button" onClick={() => from.refetch()}>
      Try again
    </button>
  );
  return <Problem error={from.error} action={retry} />;
}
