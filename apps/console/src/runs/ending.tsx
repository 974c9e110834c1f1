import { type ReactNode, useState } from 'react';
import { visible } from '../text/visible.ts';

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
