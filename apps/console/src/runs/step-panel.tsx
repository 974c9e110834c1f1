import { outputTailOf, type RunView, type StepView } from '@synod/contracts';
import { type ReactNode, useEffect, useRef } from 'react';
import { Link } from 'wouter';
import { useRead } from '../api/queries.ts';
import { duration, words } from '../text/format.ts';
import { useAddress } from '../ui/address.ts';
import { ArtifactById } from '../ui/artifact.tsx';
import { DenialsNotice } from '../ui/denials.tsx';
import { Icon } from '../ui/icon.tsx';
import { Card, Facts, Section } from '../ui/page.tsx';
import { Loaded, Notice } from '../ui/states.tsx';
import { Status, StatusMark } from '../ui/status.tsx';
import { Some, Text } from '../ui/text.tsx';
import { Elapsed } from '../ui/time.tsx';
import { Payload } from '../ui/value.tsx';
import { Ending, ErrorText } from './ending.tsx';
import { DiscardedNotice } from './files.tsx';
import type { History, Lane, Span } from './history.ts';
import { shownStatus } from './progress.ts';
import { describeSpan } from './timeline.tsx';

export function StepPanel({
  step,
  run,
  history,
}: {
  step: StepView;
  run: RunView;
  history: History;
}): ReactNode {
  const address = useAddress();
  const panel = useRef<HTMLDivElement>(null);
  useEffect(() => void panel.current?.scrollIntoView({ block: 'nearest' }), []);

  const lanes = history.get(step.step_id) ?? [];
  const attempts = lanes.flatMap(({ label, spans }) =>
    spans
      .filter(({ kind }) => kind === 'attempt')
      .map((span) => ({ span, lane: lanes.length > 1 ? label : undefined })),
  );
  const approval = lanes.findLast(({ spans }) => spans[0]?.kind === 'approval');
  const printed = outputTailOf(step)?.trimEnd();
  const aside = (
    <>
      <Status of={shownStatus(step, run, history)} />
      <Link
        replace
        href={address.with({ step: undefined })}
        className="button plain slim"
        aria-label="Close step"
      >
        <Icon name="close" />
      </Link>
    </>
  );
  return (
    <div ref={panel}>
      <Card title={step.node} aside={aside}>
        <Facts
          of={{
            Type: words(step.type),
            Outcome: step.outcome,
            Pass: step.iteration > 1 && step.iteration,
            Undone: step.superseded && 'By a retry that went back before it',
            Duration: <Elapsed from={step.started_at} to={step.ended_at} />,
            Connection: step.call && (
              <Link href={`/connections/${step.call.connection}`}>{step.call.connection}</Link>
            ),
            Call: step.call?.summary,
            Attempts: step.call && step.call.attempts > 1 && step.call.attempts,
            'Last failure': !step.error && step.call?.last_error,
            Deliberation: step.deliberation_id && (
              <Link href={`/deliberations/${step.deliberation_id}`}>Read the deliberation</Link>
            ),
            Approval: approval && <Link href={`/approvals/${approval.id}`}>See the request</Link>,
          }}
        />
        {step.error && (
          <Notice tone="bad" title={step.error.code}>
            <ErrorText>{step.error.message}</ErrorText>
          </Notice>
        )}
        {step.call && step.error?.details?.body != null && (
          <Payload title="The answer" of={step.error.details.body} />
        )}
        {printed && (
          <Section title="End of its output">
            <Ending>{printed}</Ending>
          </Section>
        )}
        <DiscardedNotice steps={[step]} />
        <DenialsNotice denials={step.sandbox_denials} />
        <Prompts lanes={lanes} />
        {attempts.length > 0 && (
          <Section title="Attempts">
            <Some of={attempts} atFirst={10}>
              {(attempt, index) => <Attempt key={index} {...attempt} />}
            </Some>
          </Section>
        )}
        {step.truncated ? (
          <WholeOutput id={step.step_id} />
        ) : (
          step.output !== null && <Payload prose title="Output" of={step.output} />
        )}
        {step.artifact_ids.length > 0 && (
          <Section title="Artifacts">
            <Some of={step.artifact_ids} atFirst={10}>
              {(id) => <ArtifactById key={id} id={id} />}
            </Some>
          </Section>
        )}
      </Card>
    </div>
  );
}

/** The items of a group may each have a prompt of their own. */
function Prompts({ lanes }: { lanes: Lane[] }): ReactNode {
  const prompted = lanes.filter(({ prompt }) => prompt);
  const first = prompted[0]?.prompt;
  if (!first) return null;
  if (prompted.every(({ prompt }) => prompt === first)) {
    return (
      <Section title="Prompt">
        <Text>{first}</Text>
      </Section>
    );
  }
  return (
    <Section title="Prompts">
      <Some of={prompted} atFirst={5}>
        {({ id, label, prompt = '' }) => (
          <div key={id}>
            <span className="muted small">{label}</span>
            <Text>{prompt}</Text>
          </div>
        )}
      </Some>
    </Section>
  );
}

function Attempt({ span, lane }: { span: Span; lane?: string }): ReactNode {
  return (
    <div>
      <div className="row">
        <StatusMark of={span.status} />
        <span className="grow clip">
          {describeSpan(span)} <span className="muted small">{lane}</span>
        </span>
        <span className="muted">
          {span.toMs === undefined ? 'at work' : duration(span.toMs - span.fromMs)}
        </span>
      </div>
      {span.toMs !== undefined && span.status !== 'completed' && (
        <div className="muted attempt-end">
          <ErrorText>{span.error ?? words(span.status)}</ErrorText>
        </div>
      )}
    </div>
  );
}

function WholeOutput({ id }: { id: string }): ReactNode {
  const step = useRead('getStep', { step_id: id });
  return <Loaded from={step}>{({ output }) => <Payload prose title="Output" of={output} />}</Loaded>;
}
