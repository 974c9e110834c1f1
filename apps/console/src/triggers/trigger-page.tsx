import type { FiringView } from '@synod/contracts';
import type { ReactNode } from 'react';
import { Link } from 'wouter';
import type { Answer } from '../api/operations.ts';
import { useRead } from '../api/queries.ts';
import { words } from '../text/format.ts';
import { LoadedPage } from '../ui/loaded-page.tsx';
import { Card, Facts, Page, Section } from '../ui/page.tsx';
import { Empty } from '../ui/states.tsx';
import { Status } from '../ui/status.tsx';
import { Id, Text } from '../ui/text.tsx';
import { When } from '../ui/time.tsx';
import { TriggerActions } from './trigger-actions.tsx';
import { sourceOf } from './triggers-page.tsx';

type Trigger = Answer<'getTrigger'>;

export function TriggerPage({ id }: { id: string }): ReactNode {
  const read = useRead('getTrigger', { key: id }, { live: true });
  return (
    <LoadedPage from={read}>
      {(trigger) => (
        <Page
          title={trigger.key}
          trail={[['Triggers', '/triggers']]}
          status={!trigger.enabled && <Status of="disabled" />}
          actions={<TriggerActions trigger={trigger} />}
        >
          <div className="split">
            <Firings trigger={trigger} />
            <Settings trigger={trigger} />
          </div>
        </Page>
      )}
    </LoadedPage>
  );
}

function Firings({ trigger: { firings, webhook } }: { trigger: Trigger }): ReactNode {
  return (
    <Card title="Firings">
      {firings.length === 0 && (
        <Empty title="It has not fired yet.">
          {webhook && "A delivery with a wrong signature leaves no firing. Its sender's log has the answer."}
        </Empty>
      )}
      {firings.map((firing, place) => (
        <Firing key={place} {...firing} />
      ))}
    </Card>
  );
}

function Firing({ at, outcome, source, run_id, reason, scheduled_at, delivery_id }: FiringView): ReactNode {
  return (
    <div className="stack tight">
      <div className="row wrap">
        <Status of={outcome} />
        {run_id && <Link href={`/runs/${run_id}`}>{run_id}</Link>}
        <span className="muted small grow" title={delivery_id}>
          {scheduled_at ? `For ${scheduled_at}` : words(source)}
        </span>
        <span className="muted small">
          <When at={at} />
        </span>
      </div>
      {reason && <Text>{reason}</Text>}
    </div>
  );
}

function Settings({ trigger }: { trigger: Trigger }): ReactNode {
  const { harness_key, schedule, webhook, signal, url, next_at, labels = {} } = trigger;
  const sources = {
    Filter: webhook?.filter,
    Input: trigger.input,
    'Concurrency key': signal?.concurrency_key,
    Title: trigger.title,
    Labels: Object.entries(labels)
      .map((label) => label.join(': '))
      .join('\n'),
    Project: trigger.project,
    Ref: trigger.ref,
  };
  return (
    <Card title="Settings">
      <Facts
        of={{
          Harness: <Link href={`/harnesses/${harness_key}`}>{harness_key}</Link>,
          Team: trigger.team,
          'Fires on': sourceOf(trigger),
          Next: next_at && <When at={next_at} />,
          Overlap: schedule && words(schedule.overlap),
          URL: url && <Id label="the URL">{url}</Id>,
          Secret: webhook?.secret,
          Signal: signal?.name,
          'Put by': trigger.put_by,
          Put: <When at={trigger.put_at} />,
        }}
      />
      {Object.entries(sources).map(
        ([title, source]) =>
          source && (
            <Section key={title} title={title}>
              <Text code>{source}</Text>
            </Section>
          ),
      )}
    </Card>
  );
}
