import type { RunView, StepView } from '@synod/contracts';
import { type ReactNode, useMemo, useState } from 'react';
import { Link } from 'wouter';
import { useList } from '../api/queries.ts';
import { duration, words } from '../text/format.ts';
import { visible } from '../text/visible.ts';
import { useAddress } from '../ui/address.ts';
import { Rows } from '../ui/rows.tsx';
import { Empty, Loaded } from '../ui/states.tsx';
import { StatusMark, type Tone, toneOf } from '../ui/status.tsx';
import { useNow } from '../ui/time.tsx';
import type { History, Lane, Span } from './history.ts';
import { shownStatus } from './progress.ts';

/** A step, or one of the lanes of a step that has several. */
interface Row {
  step: StepView;
  lane?: Lane;
  spans: Span[];
}

const keyOf = ({ step, lane }: Row): string => lane?.id ?? step.step_id;

function rowsOf(steps: StepView[], history: History): Row[] {
  return steps.flatMap((step) => {
    const lanes = history.get(step.step_id) ?? [];
    if (lanes.length <= 1) return [{ step, spans: lanes[0]?.spans ?? [] }];
    return [{ step, spans: [] }, ...lanes.map((lane) => ({ step, lane, spans: lane.spans }))];
  });
}

const SPAN_NAMES: Record<Span['kind'], string> = {
  queue: 'Waiting for an agent',
  attempt: 'At work',
  approval: 'Waiting for a person',
  timer: 'Waiting for a timer',
  forge: 'Watching the pull request',
  signal: 'Waiting for a signal',
  children: 'Waiting for child runs',
};

export function describeSpan({ kind, agent }: Span): string {
  return agent ? visible(agent) : SPAN_NAMES[kind];
}

function toneOfSpan({ kind, status }: Span): Tone {
  return kind === 'attempt' ? toneOf(status) : kind === 'queue' ? 'quiet' : 'waiting';
}

interface TimelineProps {
  run: RunView;
  history: History;
}

export function Timeline({ run, history }: TimelineProps): ReactNode {
  const [showsAll, setShowsAll] = useState(false);
  if (showsAll) return <AllSteps run={run} history={history} />;
  return (
    <>
      {run.steps.length < run.steps_total && (
        <button type="button" className="more" onClick={() => setShowsAll(true)}>
          These are the first and the latest steps. Show all {run.steps_total}
        </button>
      )}
      <Steps run={run} history={history} steps={run.steps} />
    </>
  );
}

function AllSteps({ run, history }: TimelineProps): ReactNode {
  const list = useList('listSteps', { run_id: run.run_id, limit: 1000 }, 'steps');
  return (
    <Loaded from={list}>
      {(steps) => <Steps run={run} history={history} steps={steps} onNearEnd={list.loadMore} />}
    </Loaded>
  );
}

function Steps({
  run,
  history,
  steps,
  onNearEnd,
}: TimelineProps & { steps: StepView[]; onNearEnd?: () => void }): ReactNode {
  const address = useAddress();
  const rows = useMemo(() => rowsOf(steps, history), [steps, history]);
  const nowMs = useNow(!run.ended_at && 1000);
  if (rows.length === 0) return <Empty title="No step has started." />;

  const startMs = Date.parse(run.created_at);
  // This browser's clock may be behind the server's.
  const lastStartMs = Date.parse(run.steps.at(-1)?.started_at ?? run.created_at);
  const endMs = run.ended_at ? Date.parse(run.ended_at) : Math.max(nowMs, lastStartMs);
  const share = (ms: number): string => `${(100 * ms) / Math.max(endMs - startMs, 1)}%`;
  const place = (fromMs: number, toMs = endMs) => ({
    left: share(fromMs - startMs),
    width: share(toMs - fromMs),
  });

  function drawRow({ step, lane, spans }: Row): ReactNode {
    const status = shownStatus(step, run, history);
    const fromMs = lane ? (spans[0]?.fromMs ?? 0) : Date.parse(step.started_at);
    const toMs = lane ? spans.at(-1)?.toMs : step.ended_at ? Date.parse(step.ended_at) : undefined;
    const isSelected = !lane && address.param('step') === step.step_id;
    return (
      <Link
        replace
        href={address.with({ step: step.step_id })}
        className="timeline-row"
        aria-current={isSelected || undefined}
        data-row
      >
        <span className={lane ? 'row lane' : 'row'}>
          {!lane && <StatusMark of={status} />}
          <span className="clip">{lane?.label ?? step.node}</span>
          {!lane && step.iteration > 1 && <span className="pass">#{step.iteration}</span>}
          {!lane && step.superseded && <span className="pass">undone</span>}
        </span>
        <span className="clip muted minor">{visible(spans.findLast(({ agent }) => agent)?.agent ?? '')}</span>
        <span className="track">
          {spans.length === 0 && (
            <i className="whole" data-tone={toneOf(status)} style={place(fromMs, toMs)} />
          )}
          {spans.map((span, index) => (
            <i
              key={index}
              className={span.kind}
              data-tone={toneOfSpan(span)}
              style={place(span.fromMs, span.toMs)}
              title={`${describeSpan(span)}: ${words(span.status).toLowerCase()}, ${duration((span.toMs ?? endMs) - span.fromMs)}`}
            />
          ))}
        </span>
        <span className="figure">
          {step.status === 'skipped' ? 'skipped' : duration((toMs ?? endMs) - fromMs)}
        </span>
      </Link>
    );
  }

  return (
    <div className="timeline">
      <div className="timeline-row headings" aria-hidden="true">
        <span>Step</span>
        <span className="minor">Agent</span>
        <span className="axis">
          <span>0</span>
          <span className="minor">{duration((endMs - startMs) / 2)}</span>
          <span>{duration(endMs - startMs)}</span>
        </span>
        <span className="figure">Time</span>
      </div>
      <Rows label="Steps" entries={rows} keyOf={keyOf} height={32} onNearEnd={onNearEnd}>
        {drawRow}
      </Rows>
      <Legend />
    </div>
  );
}

const LEGEND: [string, Span['kind'], Tone][] = [
  ['Waiting for an agent', 'queue', 'quiet'],
  ['Waiting for a person, timer, signal or children', 'approval', 'waiting'],
  ['At work', 'attempt', 'busy'],
  ['Completed', 'attempt', 'good'],
  ['Failed', 'attempt', 'bad'],
];

function Legend(): ReactNode {
  return (
    <div className="legend" aria-hidden="true">
      {LEGEND.map(([label, kind, tone]) => (
        <span key={label} className="row">
          <i className={kind} data-tone={tone} />
          {label}
        </span>
      ))}
    </div>
  );
}
