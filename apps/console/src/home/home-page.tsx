import type { ReactNode } from 'react';
import { Link, Redirect } from 'wouter';
import { useMayCall } from '../api/caller.tsx';
import { visible } from '../text/visible.ts';
import { Card, Page } from '../ui/page.tsx';
import { Empty, Loading, Problem } from '../ui/states.tsx';
import { StatusMark } from '../ui/status.tsx';
import { When } from '../ui/time.tsx';
import { FirstSteps } from './first-steps.tsx';
import { type Source, useBroken, useNeeds, useRunning } from './matters.ts';
import './home.css';

/** Of each kind, so that many of one hide none of another. */
const SHOWN = 5;

export function HomePage(): ReactNode {
  const mayCall = useMayCall();
  const [needs, broken, running] = [useNeeds(), useBroken(), useRunning()];
  if (!mayCall('waitForChanges') && mayCall('listAudit')) return <Redirect to="/audit" replace />;
  return (
    <Page title="Home">
      {mayCall('waitForChanges') ? (
        <FirstSteps />
      ) : (
        <Empty title="This token has nothing to see here.">
          The console needs one of the roles viewer, builder, delegate and auditor.
        </Empty>
      )}
      {(mayCall('listRuns') || mayCall('listSubagentRuns')) && (
        <div className="tiles">
          <Matters title="Needs you" none="Nothing waits for you." sources={needs} />
          <Matters title="Broken" none="Nothing has failed in the last day." sources={broken} />
          <Matters title="Running" none="Nothing is running." sources={running} />
        </div>
      )}
    </Page>
  );
}

function Matters({ title, none, sources }: { title: string; none: string; sources: Source[] }): ReactNode {
  const error = sources.find((source) => source.error)?.error ?? null;
  const isRead = sources.every(({ matters }) => matters);
  const shown = sources.flatMap(({ matters = [] }) => matters.slice(0, SHOWN));
  const longer = new Map(
    sources
      .filter(({ matters = [], isPartial }) => isPartial || matters.length > SHOWN)
      .map(({ all }) => all),
  );
  return (
    <Card title={title} flush>
      <Problem error={error} />
      {shown.map(({ href, title: name, detail, status, at }) => (
        <Link key={`${href} ${name} ${at}`} href={href} className="matter" data-row>
          <StatusMark of={status} />
          <span className="clip">{visible(name)}</span>
          <span className="muted small">{at && <When at={at} />}</span>
          <span className="muted small clip">{visible(detail)}</span>
        </Link>
      ))}
      {shown.length === 0 &&
        !error &&
        (isRead ? (
          <p className="padded muted">{longer.size > 0 ? 'None among the latest.' : none}</p>
        ) : (
          <Loading />
        ))}
      {[...longer].map(([label, href]) => (
        <Link key={label} href={href} className="matter-more">
          {label}: see all
        </Link>
      ))}
    </Card>
  );
}
