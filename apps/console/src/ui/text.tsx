import { type ReactNode, useState } from 'react';
import { count } from '../text/format.ts';
import { visible, webAddress } from '../text/visible.ts';
import { Icon } from './icon.tsx';

const SHOWN_CHARACTERS = 20_000;

/** What an agent or a person wrote. It is only ever text: no markup is read, and nothing becomes a link. */
export function Text({
  children,
  code,
  whole = false,
}: {
  children: string;
  code?: boolean;
  whole?: boolean;
}): ReactNode {
  const [isWhole, setWhole] = useState(whole);
  const hidden = isWhole ? 0 : children.length - SHOWN_CHARACTERS;
  return (
    <div className={code ? 'text code' : 'text'} tabIndex={code ? 0 : undefined}>
      {visible(hidden > 0 ? children.slice(0, SHOWN_CHARACTERS) : children)}
      {hidden > 0 && (
        <button type="button" className="more" onClick={() => setWhole(true)}>
          Show {count(hidden)} more characters
        </button>
      )}
    </div>
  );
}

/** A program's output, whose newest lines are the ones in view. */
export function Log({ label, children }: { label: string; children: string }): ReactNode {
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: the keyboard must be able to scroll it
    <div className="log" role="log" aria-label={label} tabIndex={0}>
      <pre>{visible(children)}</pre>
    </div>
  );
}

/** A link that an agent gave. It shows where it leads, and only a web address can be followed. */
export function OutsideLink({ uri }: { uri: string }): ReactNode {
  const href = webAddress(uri);
  if (!href) return <code>{visible(uri)}</code>;
  return (
    <a href={href} target="_blank" rel="noopener noreferrer">
      {visible(uri)}
    </a>
  );
}

export function Copy({ label, text }: { label: string; text(): string }): ReactNode {
  const [isCopied, setCopied] = useState(false);
  // Browsers offer no clipboard over plain HTTP, other than from this machine.
  if (!navigator.clipboard) return null;
  return (
    <button
      type="button"
      className="button plain slim"
      aria-label={`Copy ${label}`}
      title={`Copy ${label}`}
      onClick={() => navigator.clipboard.writeText(text()).then(() => setCopied(true))}
      onBlur={() => setCopied(false)}
    >
      <Icon name={isCopied ? 'good' : 'copy'} />
    </button>
  );
}

export function Id({ label, children }: { label: string; children: string }): ReactNode {
  return (
    <span className="row snug">
      <code className="clip">{children}</code>
      <Copy label={label} text={() => children} />
    </span>
  );
}

interface SomeProps<Entry> {
  of: readonly Entry[];
  atFirst?: number;
  children(entry: Entry, index: number): ReactNode;
}

/** The start of a list that may be long, and more of it on request. */
export function Some<Entry>({ of, atFirst = 50, children }: SomeProps<Entry>): ReactNode {
  const [shown, setShown] = useState(atFirst);
  return (
    <>
      {of.slice(0, shown).map(children)}
      {of.length > shown && (
        <button type="button" className="more" onClick={() => setShown(shown * 4)}>
          Show more ({count(of.length - shown)} left)
        </button>
      )}
    </>
  );
}

interface FoldProps {
  summary: ReactNode;
  open?: boolean;
  className?: string;
  children: ReactNode;
}

/** Its content is not drawn until it is opened. */
export function Fold({ summary, open = false, className, children }: FoldProps): ReactNode {
  const [isOpen, setOpen] = useState(open);
  return (
    <details className={className} open={isOpen} onToggle={(event) => setOpen(event.currentTarget.open)}>
      <summary>{summary}</summary>
      {isOpen && children}
    </details>
  );
}
