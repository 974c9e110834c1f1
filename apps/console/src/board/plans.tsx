import type { TaskPlanSummary } from '@synod/contracts';
import type { ReactNode } from 'react';
import { useAction } from '../api/actions.ts';
import { useRead } from '../api/queries.ts';
import { counted } from '../text/format.ts';
import { ActionDialog, Confirm, Opener } from '../ui/dialog.tsx';
import { Loaded, Notice } from '../ui/states.tsx';
import { Some } from '../ui/text.tsx';
import { Value } from '../ui/value.tsx';

/** The plans that wait for a person before their nodes reach the board. */
export function Plans({ status }: { status: 'draft' | 'confirmed' }): ReactNode {
  const plans = useRead('listTaskPlans', { status }, { live: true }).data?.task_plans ?? [];
  const awaited = status === 'draft' ? 'confirmed' : 'applied';
  return (
    <Some of={plans} atFirst={3}>
      {(plan) => (
        <Notice
          key={plan.task_plan_id}
          tone="waiting"
          title={`A plan of ${counted(plan.node_count, 'node')} by ${plan.created_by} waits to be ${awaited}.`}
          action={
            <>
              <Opener label="Review">{(close) => <PlanDialog plan={plan} close={close} />}</Opener>
              <Discard plan={plan} />
            </>
          }
        />
      )}
    </Some>
  );
}

function PlanDialog({
  plan: { task_plan_id, status },
  close,
}: {
  plan: TaskPlanSummary;
  close(): void;
}): ReactNode {
  const whole = useRead('getTaskPlan', { task_plan_id });
  const advance = useAction(
    status === 'draft' ? 'confirmTaskPlan' : 'applyTaskPlan',
    'advance the plan',
    close,
  );
  return (
    <ActionDialog
      title="Plan"
      verb={status === 'draft' ? 'Confirm' : 'Put on the board'}
      action={advance}
      onClose={close}
      onSubmit={() => advance.send({ task_plan_id })}
    >
      <Loaded from={whole}>{({ flow_nodes }) => <Value of={flow_nodes} />}</Loaded>
    </ActionDialog>
  );
}

function Discard({ plan: { task_plan_id } }: { plan: TaskPlanSummary }): ReactNode {
  const discard = useAction('discardTaskPlan', 'discard the plan');
  return (
    <Confirm
      label="Discard"
      title="Discard this plan?"
      verb="Discard plan"
      action={discard}
      onConfirm={() => discard.send({ task_plan_id })}
    >
      <p>None of its nodes reaches the board, and it cannot be brought back.</p>
    </Confirm>
  );
}
