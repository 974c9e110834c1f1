import { type Failure, type RunView, setbacksOf, standingSteps } from '@synod/contracts';
import type { ReactNode } from 'react';
import { Link } from 'wouter';
import { visible } from '../text/visible.ts';
import { useAddress } from '../ui/address.ts';
import { DenialsNotice } from '../ui/denials.tsx';
import { Notice } from '../ui/states.tsx';
import { Some, Text } from '../ui/text.tsx';
import { When } from '../ui/time.tsx';
import { Ending, ErrorText } from './ending.tsx';

/** Why the run has failed, was cancelled or is not moving. */
export function RunNotices({ run }: { run: RunView }): ReactNode {
  const { error, cancelled, approvals, waiting_on } = run;
  const waits = waiting_on.filter(({ reason }) => !['approval', 'children', 'paused'].includes(reason));
  return (
    <>
      {error && <Failed run={run} error={error} />}
      {error && (
        <DenialsNotice
          denials={[...new Set(standingSteps(run).flatMap(({ sandbox_denials = [] }) => sandbox_denials))]}
        />
      )}
      {cancelled && (
        <Notice tone="quiet" title={`Cancelled by ${cancelled.by}`}>
          <Text>{cancelled.reason ?? 'No reason was given.'}</Text>
        </Notice>
      )}
      <Some of={approvals} atFirst={3}>
        {(approval) => (
          <Notice
            key={approval.approval_id}
            tone="waiting"
            title={approval.message}
            action={
              <Link href={`/approvals/${approval.approval_id}`} className="button">
                Review
              </Link>
            }
          >
            {approval.node} asked <When at={approval.requested_at} />, and waits for{' '}
            {visible(approval.approvers.join(', ')) || 'any approver'}.
          </Notice>
        )}
      </Some>
      {waits.length > 0 && (
        <Notice tone="waiting" title="Why it is waiting">
          <Text>{waits.map(({ message }) => message).join('\n')}</Text>
        </Notice>
      )}
    </>
  );
}

function Failed({ run, error }: { run: RunView; error: Failure }): ReactNode {
  const address = useAddress();
  const { rejections, printed } = setbacksOf(run);
  const step = run.steps.find(({ step_id }) => step_id === error.details?.step_id);
  return (
    <Notice
      tone="bad"
      title={step ? `Failed at ${step.node}, with ${error.code}` : `Failed with ${error.code}`}
    >
      <div className="stack tight">
        <ErrorText>{error.message}</ErrorText>
        {rejections.map(({ node, by, comment }) => (
          <Text
            key={node}
          >{`${by} rejected ${node}${comment ? `: ${comment}` : ', without a comment.'}`}</Text>
        ))}
        {printed.map(({ node, output_tail }) => (
          <div key={node}>
            The end of what {visible(node)} printed:
            <Ending>{output_tail}</Ending>
          </div>
        ))}
        {step && (
          <div>
            <Link replace href={address.with({ step: step.step_id })} className="button slim">
              See the step
            </Link>
          </div>
        )}
      </div>
    </Notice>
  );
}
