import { type ReactNode, useState } from 'react';
import { visible } from '../text/visible.ts';
import { Text } from '../ui/text.tsx';

const LAST_LINES = 12;
const LAST_CHARACTERS = 1500;

/** What a program printed. Its last lines tell how it ended, so those are in sight without any scrolling. */
export function Ending({ children }: { children: string }): ReactNode {
  const [isWhole, setWhole] = useState(false);
  const end = children.split('\n').slice(-LAST_LINES).join('\n').slice(-LAST_CHARACTERS);
  return (
    <div className="ending">
      {end.length < children.length && (
        <button type="button" className="more" aria-expanded={isWhole} onClick={() => setWhole(!isWhole)}>
          {isWhole ? 'Show only the end' : 'Show earlier output'}
        </button>
      )}
      <pre>{visible(isWhole ? children : end)}</pre>
    </div>
  );
}

/** A traceback names its cause in its first line or its last, so a long one shows both. */
export function ErrorText({ children }: { children: string }): ReactNode {
  const [first = '', ...rest] = children.trimEnd().split('\n');
  if (rest.length <= LAST_LINES) return <Text>{children}</Text>;
  return (
    <>
      <Text>{first}</Text>
      <Ending>{rest.join('\n')}</Ending>
    </>
  );
}
