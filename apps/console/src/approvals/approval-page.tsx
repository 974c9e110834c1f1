import type { ApprovalView } from '@synod/contracts';
import type { ReactNode } from 'react';
import { Link } from 'wouter';
import { useAction } from '../api/actions.ts';
import { useKept } from '../api/kept.ts';
import { useRead } from '../api/queries.ts';
import { RunLink } from '../runs/run-link.tsx';
import { visible } from '../text/visible.ts';
import { ActionButton, Refused } from '../ui/action.tsx';
import { Field } from '../ui/form.tsx';
import { LoadedPage } from '../ui/loaded-page.tsx';
import { Card, Facts, Page } from '../ui/page.tsx';
import { Status } from '../ui/status.tsx';
import { Text } from '../ui/text.tsx';
import { When } from '../ui/time.tsx';
import { approversOf } from './inbox-page.tsx';
import { Subject } from './subject.tsx';

export function ApprovalPage({ id }: { id: string }): ReactNode {
  const approval = useRead(
    'getApproval',
    { approval_id: id },
    { live: ({ status }) => status === 'pending' },
  );
  return <LoadedPage from={approval}>{(found) => <Approval approval={found} />}</LoadedPage>;
}

function Approval({ approval }: { approval: ApprovalView }): ReactNode {
  const { status, decisions, min_approvals, expires_at } = approval;
  const given = decisions.filter(({ decision }) => decision === 'approve').length;
  return (
    <Page title={approval.node} trail={[['Approvals', '/approvals']]} status={<Status of={status} />}>
      <Facts
        strip
        of={{
          Run: <RunLink id={approval.run_id} />,
          Asked: <When at={approval.requested_at} />,
          For: approversOf(approval),
          Approvals: min_approvals > 1 && `${given} of ${min_approvals}`,
          Expires: status === 'pending' && expires_at && <When at={expires_at} />,
        }}
      />
      <div className="split">
        <div className="card padded stack">
          <div className="lead">
            <Text>{approval.message}</Text>
          </div>
          <Subject of={approval.subject} />
        </div>
        <div className="beside">
          <Card title="Decision">
            {decisions.map(({ decided_by, decision, comment, at }) => (
              <div key={decided_by} className="stack tight">
                <div className="row wrap">
                  <Status of={decision === 'approve' ? 'approved' : 'rejected'} />
                  <strong className="grow">{visible(decided_by)}</strong>
                  <span className="muted">
                    <When at={at} />
                  </span>
                </div>
                {comment && <Text>{comment}</Text>}
              </div>
            ))}
            {status === 'pending' ? (
              <Decide approval={approval} />
            ) : (
              <Link href="/approvals">Back to the inbox</Link>
            )}
          </Card>
        </div>
      </div>
    </Page>
  );
}

/** A decision names the digest of the subject on the page, so it holds for nothing else. */
function Decide({ approval: { approval_id, digest } }: { approval: ApprovalView }): ReactNode {
  const [comment, setComment, forget] = useKept(`comment ${approval_id}`, '');
  const decide = useAction('decideApproval', 'record your decision', forget);
  const send = (decision: 'approve' | 'reject'): unknown =>
    decide.send({ approval_id, digest, decision, comment: comment || undefined });
  if (!decide.isOffered) return <p className="muted">Deciding needs a token with the role approver.</p>;
  return (
    <>
      <Field label="Comment" optional hint="The steps that follow can read it.">
        <textarea rows={3} value={comment} onChange={(event) => setComment(event.target.value)} />
      </Field>
      <Refused action={decide} />
      <div className="row">
        <ActionButton action={decide} kind="primary" onClick={() => send('approve')}>
          Approve
        </ActionButton>
        <ActionButton action={decide} onClick={() => send('reject')}>
          Reject
        </ActionButton>
      </div>
    </>
  );
}
