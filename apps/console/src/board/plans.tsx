import type { PlanEntry, TaskPlanSummary } from '@synod/contracts';
import type { ReactNode } from 'react';
import { useAction } from '../api/actions.ts';
import { useRead } from '../api/queries.ts';
import { RunLink } from '../runs/run-link.tsx';
import { counted } from '../text/format.ts';
import { visible } from '../text/visible.ts';
import { ActionDialog, Confirm, Opener } from '../ui/dialog.tsx';
import { Loaded, Notice } from '../ui/states.tsx';
import { Some, Text } from '../ui/text.tsx';

/** The plans that wait for a person before their nodes reach the board. */
export function Plans({ status }: { status: 'draft' | 'confirmed' }): ReactNode {
  const plans = useRead('listTaskPlans', { status, limit: 1000 }, { live: true }).data?.task_plans ?? [];
  const awaited = status === 'draft' ? 'confirmed' : 'applied';
  return (
    <Some of={plans} atFirst={3}>
      {(plan) => (
        <Notice
          key={plan.task_plan_id}
          tone="waiting"
          title={`A plan of ${counted(plan.node_count, 'node')} by ${plan.created_by} waits to be ${awaited}.`}
          action={<Opener label="Review">{(close) => <PlanDialog plan={plan} close={close} />}</Opener>}
        >
          {plan.run_id && <Origin runId={plan.run_id} />}
        </Notice>
      )}
    </Some>
  );
}

function Origin({ runId }: { runId: string }): ReactNode {
  return (
    <p>
      From the run <RunLink id={runId} />
    </p>
  );
}

function PlanDialog({ plan, close }: { plan: TaskPlanSummary; close(): void }): ReactNode {
  const { task_plan_id, run_id } = plan;
  const whole = useRead('getTaskPlan', { task_plan_id });
  const confirm = useAction('confirmTaskPlan', 'confirm the plan', close);
  const apply = useAction('applyTaskPlan', 'put the plan on the board', close);
  const discard = useAction('discardTaskPlan', 'discard the plan', close);
  const advance = plan.status === 'draft' ? confirm : apply;
  return (
    <ActionDialog
      title="Plan"
      verb={advance === confirm ? 'Confirm' : 'Put on the board'}
      action={advance}
      disabled={!whole.data}
      onClose={close}
      onSubmit={() => advance.send({ task_plan_id })}
      beside={
        <Confirm
          label="Discard"
          title="Discard this plan?"
          verb="Discard plan"
          action={discard}
          onConfirm={() => discard.send({ task_plan_id })}
        >
          <p>None of its nodes reaches the board, and it cannot be brought back.</p>
        </Confirm>
      }
    >
      {run_id && <Origin runId={run_id} />}
      <Loaded from={whole}>
        {({ flow_nodes }) => (
          <Some of={flow_nodes}>
            {(entry, index) => <Entry key={index} entry={entry} among={flow_nodes} />}
          </Some>
        )}
      </Loaded>
    </ActionDialog>
  );
}

function Entry({ entry, among }: { entry: PlanEntry; among: PlanEntry[] }): ReactNode {
  const { title, kind = 'task', description, parent, depends_on = [] } = entry;
  const named = (name: string): string => `“${among.find(({ key }) => key === name)?.title ?? name}”`;
  const links = [
    parent && `Part of ${named(parent)}.`,
    depends_on.length > 0 && `Follows ${depends_on.map(named).join(', ')}.`,
  ];
  return (
    <div className="quote">
      <strong>{visible(title)}</strong> <span className="tag">{kind}</span>
      {description && <Text>{description}</Text>}
      <p className="muted small">{visible(links.filter(Boolean).join(' '))}</p>
    </div>
  );
}
