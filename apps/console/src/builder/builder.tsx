import type { HarnessValidation } from '@synod/contracts';
import { type ReactNode, useMemo, useRef } from 'react';
import { navigate } from 'wouter/use-browser-location';
import { useAction } from '../api/actions.ts';
import { useRead } from '../api/queries.ts';
import { Graph, type NodeState } from '../graph/graph.tsx';
import { ActionButton, Refused } from '../ui/action.tsx';
import { Confirm } from '../ui/dialog.tsx';
import { Card, Page } from '../ui/page.tsx';
import { Loaded, Notice } from '../ui/states.tsx';
import { Status } from '../ui/status.tsx';
import { useDraft } from './draft.ts';
import { Editor, moveCaret } from './editor.tsx';
import { Problems } from './problems.tsx';
import { nodeAt, type Reading, readDocument } from './reading.ts';
import './builder.css';

interface Props {
  /** Of the harness being edited; none for a new one. */
  harnessKey?: string;
  /** Names what the text was taken from. */
  source: string;
  original: string;
}

function marksOf({
  errors = [],
  warnings = [],
}: Partial<HarnessValidation> = {}): Map<number, 'bad' | 'waiting'> {
  return new Map([
    ...warnings.map(({ line = 0 }) => [line, 'waiting'] as const),
    ...errors.map(({ line = 0 }) => [line, 'bad'] as const),
  ]);
}

function statesOf(validation: HarnessValidation | undefined): Map<string, NodeState> {
  return new Map(validation?.errors.map(({ path }) => [nodeAt(path) ?? '', { status: 'error' }]));
}

/** The last text that could be read, so that the graph stays while a line is half typed. */
function useReading(text: string): Reading | undefined {
  const last = useRef<Reading>(undefined);
  last.current = useMemo(() => readDocument(text), [text]) ?? last.current;
  return last.current;
}

export function Builder({ harnessKey, source, original }: Props): ReactNode {
  const area = useRef<HTMLTextAreaElement>(null);
  const { text, settled, setText, forget } = useDraft(source, original);
  const reading = useReading(settled);
  const validation = useRead('checkHarness', { document: settled }, { keepPrevious: true });
  const harnesses = useRead('listHarnesses', { limit: 1000 }).data?.harnesses;
  const other = harnesses?.find(({ key }) => key === reading?.key && key !== harnessKey);
  const apply = useAction('applyHarness', 'save the harness', ({ key, version }) => {
    forget();
    navigate(`/harnesses/${key}?version=${version}`);
  });

  const trail: [string, string][] = [['Harnesses', '/harnesses']];
  if (harnessKey) trail.push([harnessKey, `/harnesses/${harnessKey}`]);
  const actions = (
    <>
      {text !== original && (
        <Confirm
          label="Discard changes"
          className="button plain"
          title="Discard your changes?"
          verb="Discard"
          onConfirm={forget}
        >
          <p>What you have typed since the last save is lost.</p>
        </Confirm>
      )}
      <ActionButton action={apply} onClick={() => apply.send({ document: text, publish: false })}>
        Save draft
      </ActionButton>
      <ActionButton
        action={apply}
        kind="primary"
        disabled={!validation.data?.valid}
        onClick={() => apply.send({ document: text })}
      >
        Publish
      </ActionButton>
    </>
  );
  return (
    <Page
      title={harnessKey ? 'Edit' : 'New harness'}
      trail={trail}
      status={text !== original && <Status of="unsaved" />}
      actions={actions}
    >
      <Refused action={apply} />
      {other && (
        <Notice tone="waiting" title={`A harness with the key ${other.key} exists.`}>
          Saving makes a new version of it. For a separate harness, change the key.
        </Notice>
      )}
      <div className="builder">
        <Card title="Source" flush>
          <Editor ref={area} text={text} onChange={setText} marks={marksOf(validation.data)} />
        </Card>
        <div className="stack">
          <div className="card picture">
            {reading && (
              <Graph
                upright
                outline={reading.outline}
                states={statesOf(validation.data)}
                onSelect={(key) => moveCaret(area.current, reading.lines.get(key) ?? 1)}
              />
            )}
          </div>
          <Loaded from={validation}>
            {(found) => (
              <Problems
                validation={found}
                onOpen={({ line = 1, column }) => moveCaret(area.current, line, column)}
              />
            )}
          </Loaded>
        </div>
      </div>
    </Page>
  );
}
