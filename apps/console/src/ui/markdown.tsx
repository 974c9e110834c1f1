import { lazy, type ReactNode, Suspense, useState } from 'react';
import { Boundary } from './boundary.tsx';
import { Icon } from './icon.tsx';
import { Text } from './text.tsx';

const Formatted = lazy(async () => ({ default: (await import('./formatted.tsx')).Formatted }));

/** Parsing more than this could freeze the page. */
const LONGEST = 50_000;
/** Text without any of these looks the same either way, and needs no switch. */
const MARKS = /[*`|]|\]\(|~~|\b_|https?:\/\/|^\s*(#+ |[-+>] |\d+[.)] |---)/m;
/** Formatting would hide a definition that nothing refers to, and with it words that a person is to approve. */
const DEFINITION = /^[ \t>*+\-\d.)]{0,20}\[[^\]]{1,1000}\]:/m;

/** An agent's prose. Commands, paths and logs belong in `Text`, where every character is shown. */
export function Markdown({ children, whole }: { children: string; whole?: boolean }): ReactNode {
  const [isPlain, setPlain] = useState(() => DEFINITION.test(children));
  const plain = <Text whole={whole}>{children}</Text>;
  if (children.length > LONGEST || !MARKS.test(children)) return plain;
  return (
    <div className="prose">
      {isPlain ? (
        plain
      ) : (
        <Boundary fallback={() => plain}>
          <Suspense fallback={plain}>
            <Formatted source={children} />
          </Suspense>
        </Boundary>
      )}
      <button
        type="button"
        className="button plain slim"
        aria-label="Plain text"
        title="Plain text"
        aria-pressed={isPlain}
        onClick={() => setPlain(!isPlain)}
      >
        <Icon name="plain" />
      </button>
    </div>
  );
}
