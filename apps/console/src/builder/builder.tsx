import type { HarnessValidation, HarnessView } from '@synod/contracts';
import { type ReactNode, useMemo, useRef } from 'react';
import { navigate } from 'wouter/use-browser-location';
import { useAction } from '../api/actions.ts';
import { useRead } from '../api/queries.ts';
import { dismiss } from '../api/reports.ts';
import { Graph, type NodeState } from '../graph/graph.tsx';
import { ActionButton, Refused } from '../ui/action.tsx';
import { Confirm } from '../ui/dialog.tsx';
import { Card, Page } from '../ui/page.tsx';
import { Loaded, Notice } from '../ui/states.tsx';
import { Status } from '../ui/status.tsx';
import { Conflict, rivalIn } from './conflict.tsx';
import { type Origin, useEdit } from './edit.ts';
import { Editor, moveCaret } from './editor.tsx';
import { Problems } from './problems.tsx';
import { nodeAt, type Reading, readDocument } from './reading.ts';
import './builder.css';

interface Props {
  /** None for a new one. */
  harness?: HarnessView;
  /** What is shown unless the tab has unsaved text for this harness. */
  opened: Origin;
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

export function Builder({ harness, opened }: Props): ReactNode {
  const area = useRef<HTMLTextAreaElement>(null);
  const edit = useEdit(harness?.key ?? '', opened);
  const { text, settled, origin } = edit;
  const reading = useReading(settled);
  const validation = useRead('checkHarness', { document: settled }, { keepPrevious: true });
  const harnesses = useRead('listHarnesses', { limit: 1000 }).data?.harnesses;
  const other = harnesses?.find(
    ({ key }) => key === reading?.key && key !== (origin.version ?? harness)?.key,
  );
  const isUnsaved = text !== origin.text;
  const isClosed = harness?.may_publish === false && reading?.key === harness.key;

  // Under another key the text is a new harness.
  const baseOf = (key = origin.version?.key): number =>
    key === origin.version?.key ? origin.base_version : 0;
  const apply = useAction('applyHarness', 'save the harness', ({ key, version, status }) => {
    const base_version = status === 'draft' ? baseOf(key) : version;
    const isAllSaved = edit.finish({ version: { key, number: version }, base_version, text });
    if (isAllSaved && area.current) navigate(`/harnesses/${key}?version=${version}`);
  });
  const save = (publish: boolean): unknown =>
    apply.send({ document: text, publish, base_version: baseOf(readDocument(text)?.key) });
  const rival = rivalIn(apply.refusal?.error);

  function resolve(number: number, mine: string, theirs: string): void {
    const version = { key: reading?.key ?? '', number };
    edit.change({ text: mine, origin: { version, base_version: number, text: theirs } });
    if (apply.refusal) dismiss(apply.refusal.intent);
  }

  const trail: [string, string][] = [['Harnesses', '/harnesses']];
  if (harness) trail.push([harness.key, `/harnesses/${harness.key}`]);
  const status = (
    <>
      {isUnsaved && <Status of="unsaved" />}
      {!!origin.version?.number && <span className="muted">from version {origin.version.number}</span>}
    </>
  );
  const actions = (
    <>
      {isUnsaved && (
        <Confirm
          label="Discard changes"
          kind="plain"
          title="Discard your changes?"
          verb="Discard"
          onConfirm={() => edit.change({ text: origin.text })}
        >
          <p>What you have typed since the last save is lost.</p>
        </Confirm>
      )}
      <ActionButton action={apply} kind={isClosed ? 'primary' : undefined} onClick={() => save(false)}>
        Save draft
      </ActionButton>
      {!isClosed && (
        <ActionButton
          action={apply}
          kind="primary"
          disabled={!validation.data?.valid}
          onClick={() => save(true)}
        >
          Publish
        </ActionButton>
      )}
    </>
  );
  return (
    <Page title={harness ? 'Edit' : 'New harness'} trail={trail} status={status} actions={actions}>
      {rival ? (
        <Conflict
          action={apply}
          rival={rival}
          baseId={harness?.versions[baseOf(reading?.key) - 1]?.version_id}
          settled={settled}
          edit={edit}
          onResolve={(mine, theirs) => resolve(rival.number, mine, theirs)}
        />
      ) : (
        <Refused action={apply} />
      )}
      {isClosed && (
        <Notice tone="quiet" title="This harness is protected.">
          Save a draft, and ask one of its publishers to publish it.
        </Notice>
      )}
      {other && !rival && (
        <Notice tone="waiting" title={`A harness with the key ${other.key} exists.`}>
          For a separate harness, change the key.
        </Notice>
      )}
      <div className="builder">
        <Card title="Source" flush>
          <Editor
            ref={area}
            text={text}
            onChange={(typed) => edit.change({ text: typed })}
            marks={marksOf(validation.data)}
          />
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
