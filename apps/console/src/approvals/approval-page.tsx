import type { ApprovalView } from '@synod/contracts';
import type { ReactNode } from 'react';
import { Link } from 'wouter';
import { useRead } from '../api/queries.ts';
import { RunLink } from '../runs/run-link.tsx';
import { visible } from '../text/visible.ts';
import { LoadedPage } from '../ui/loaded-page.tsx';
import { Card, Facts, Page } from '../ui/page.tsx';
import { Status } from '../ui/status.tsx';
import { Text } from '../ui/text.tsx';
import { When } from '../ui/time.tsx';
import { Decide } from './decide.tsx';
import { Subject } from './subject.tsx';
import { approversOf } from './verdict.tsx';

export function ApprovalPage({ id }: { id: string }): ReactNode {
  const approval = useRead(
    'getApproval',
    { approval_id: id },
    { live: ({ status }) => status === 'pending' },
  );
  return <LoadedPage from={approval}>{(found) => <Approval approval={found} />}</LoadedPage>;
}

function Approval({ approval }: { approval: ApprovalView }): ReactNode {
  const { status, decisions, earlier_decisions, min_approvals, expires_at, escalation } = approval;
  const run = useRead('getRun', { run_id: approval.run_id }).data;
  const given = decisions.filter(({ decision }) => decision === 'approve').length;
  const isPending = status === 'pending';
  return (
    <Page title={approval.node} trail={[['Approvals', '/approvals']]} status={<Status of={status} />}>
      <Facts
        strip
        of={{
          Run: <RunLink id={approval.run_id} />,
          Harness: run?.harness_key,
          Project: run?.workspace?.project,
          Asked: <When at={approval.requested_at} />,
          For: approversOf(approval),
          Approvals: min_approvals > 1 && `${given} of ${min_approvals}`,
          [escalation?.done ? 'Escalated' : 'Escalates']: (isPending || escalation?.done) && escalation && (
            <When at={escalation.at} />
          ),
          Expires: isPending && expires_at && <When at={expires_at} />,
        }}
      />
      <div className="split">
        <div className="card padded stack">
          <div className="lead">
            <Text>{approval.message}</Text>
          </div>
          <Subject of={approval.subject} />
        </div>
        <div className="beside stack">
          {earlier_decisions.length > 0 && (
            <Card title="Earlier decisions">
              {earlier_decisions.map((made) => (
                <Decision key={`${made.approval_id} ${made.decided_by}`} of={made}>
                  <Link href={`/approvals/${made.approval_id}`} className="small">
                    {made.digest === approval.digest ? 'On this same subject' : 'On an earlier subject'}
                  </Link>
                </Decision>
              ))}
            </Card>
          )}
          <Card title="Decision">
            {decisions.map((made) => (
              <Decision key={made.decided_by} of={made} />
            ))}
            <Decide key={approval.approval_id} approval={approval} startedBy={run?.started_by} />
            {!isPending && <Link href="/approvals">Back to the inbox</Link>}
          </Card>
        </div>
      </div>
    </Page>
  );
}

function Decision({
  of: made,
  children,
}: {
  of: ApprovalView['decisions'][number];
  children?: ReactNode;
}): ReactNode {
  return (
    <div className="stack tight">
      <div className="row wrap">
        <Status of={made.decision === 'approve' ? 'approved' : 'rejected'} />
        <strong className="grow">{visible(made.decided_by)}</strong>
        <span className="muted">
          <When at={made.at} />
        </span>
      </div>
      {made.option && <p>Chose {visible(made.option)}.</p>}
      {made.comment && <Text>{made.comment}</Text>}
      {children}
    </div>
  );
}
