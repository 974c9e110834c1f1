import { isRefusal } from '@synod/contracts';
import { applyPatch, structuredPatch } from 'diff';
import { type ReactNode, useMemo } from 'react';
import type { ActionState } from '../api/actions.ts';
import { useRead } from '../api/queries.ts';
import { ActionButton, Refused } from '../ui/action.tsx';
import { Confirm } from '../ui/dialog.tsx';
import { TextDiff } from '../ui/diff.tsx';
import { Card } from '../ui/page.tsx';
import { Loaded } from '../ui/states.tsx';
import type { Edit } from './edit.ts';

const MAX_CHANGED_LINES = 2000;

/** What is live, by the word of a refusal that another version is live than the edit began from. */
export interface Rival {
  number: number;
  version_id: string | undefined;
}

export function rivalIn(error: Error | null | undefined): Rival | undefined {
  if (!isRefusal(error) || error.details?.reason !== 'stale_base') return undefined;
  const { published_version, published_version_id } = error.details;
  return { number: Number(published_version), version_id: published_version_id?.toString() };
}

/** `mine` with the changes that led from `base` to `theirs`, unless both changed the same place. */
function merged(base: string, theirs: string, mine: string): string | false {
  const patch = structuredPatch('', '', base, theirs, '', '', {
    context: 1,
    maxEditLength: MAX_CHANGED_LINES,
  });
  return patch !== undefined && applyPatch(mine, patch);
}

interface Props {
  action: ActionState;
  rival: Rival;
  /** The version that the edit began from, if the harness had one. */
  baseId: string | undefined;
  /** The edit's text at the last pause in typing. */
  settled: string;
  edit: Edit;
  /** Goes on with this text, as an edit of the rival. */
  onResolve(text: string, theirs: string): void;
}

export function Conflict({ action, rival, baseId, settled, edit, onResolve }: Props): ReactNode {
  const { number, version_id } = rival;
  const live = useRead('exportHarness', { version_id }, { enabled: !!version_id });
  const base = useRead('exportHarness', { version_id: baseId }, { enabled: !!baseId }).data;
  const theirs = live.data?.document;
  const both = useMemo(
    () => base !== undefined && theirs !== undefined && merged(base.document, theirs, settled),
    [base, theirs, settled],
  );
  return (
    <Card title="Conflict">
      <Refused action={action} />
      <p>Your text is kept below.</p>
      {version_id && (
        <Loaded from={live}>
          {({ document }) =>
            base ? (
              <TextDiff
                name={`From version ${base.version} to version ${number}`}
                before={base.document}
                after={document}
              />
            ) : (
              <TextDiff name={`From version ${number} to your text`} before={document} after={settled} />
            )
          }
        </Loaded>
      )}
      <div className="row wrap">
        {both !== false && theirs !== undefined && (
          <ActionButton
            key={number}
            kind="primary"
            disabled={settled !== edit.text}
            onClick={() => onResolve(both, theirs)}
          >
            Take in these changes
          </ActionButton>
        )}
        <Confirm
          label="Go on with my text"
          title="Go on with your text as it is?"
          verb="Go on"
          onConfirm={() => onResolve(edit.text, theirs ?? edit.origin.text)}
        >
          <p>Publishing it will undo whichever of these changes you have not copied into it.</p>
        </Confirm>
      </div>
    </Card>
  );
}
