import type { ReactNode } from 'react';
import { Link } from 'wouter';
import { visible } from '../text/visible.ts';

interface PageProps {
  title: string;
  /** The pages above this one. */
  trail?: [label: string, href: string][];
  status?: ReactNode;
  actions?: ReactNode;
  children: ReactNode;
}

export function Page({ title, trail = [], status, actions, children }: PageProps): ReactNode {
  return (
    <>
      <title>{`${visible(title)} · Synod`}</title>
      <header className="page-head">
        <div className="row wrap grow">
          {trail.map(([label, href]) => (
            <Link key={href} href={href} className="trail">
              {visible(label)}
            </Link>
          ))}
          <h1>{visible(title)}</h1>
          {status}
        </div>
        {actions && <div className="row wrap">{actions}</div>}
      </header>
      {children}
    </>
  );
}

interface CardProps {
  title: string;
  aside?: ReactNode;
  /** For content that reaches the card's edges. */
  flush?: boolean;
  children: ReactNode;
}

export function Card({ title, aside, flush, children }: CardProps): ReactNode {
  return (
    <section className="card" aria-label={visible(title)}>
      <header className="card-head">
        <h2 className="grow">{visible(title)}</h2>
        {aside}
      </header>
      {flush ? children : <div className="padded stack">{children}</div>}
    </section>
  );
}

export function Section({ title, children }: { title: string; children: ReactNode }): ReactNode {
  return (
    <div className="stack tight">
      <h3>{title}</h3>
      {children}
    </div>
  );
}

/** Labelled values, in a strip or one under another. Those without a value are left out. */
export function Facts({ of, strip }: { of: Record<string, ReactNode>; strip?: boolean }): ReactNode {
  return (
    <dl className={strip ? 'facts strip' : 'facts'}>
      {Object.entries(of).map(([label, value]) =>
        value || value === 0 ? (
          <div key={label}>
            <dt>{label}</dt>
            <dd>{typeof value === 'string' ? visible(value) : value}</dd>
          </div>
        ) : null,
      )}
    </dl>
  );
}
