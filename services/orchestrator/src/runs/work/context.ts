import type { WorkContext } from '@synod/contracts';
import { workspaceFor } from '../code/views.ts';
import type { Lease, Run, Step } from '../state.ts';
import { predecessorsOf, upstreamOf } from '../steps/sources.ts';
import { shownOutputs, withoutKeys } from './context-policy.ts';
import { HAND_IN_CODE } from './instructions.ts';

/** All that the holder of a lease is told. */
export function contextOf(run: Run, lease: Lease): WorkContext {
  const { item } = lease;
  const { step, work } = item;
  const workspace = run.code && workspaceFor(run.code, item);
  const brief = work.brief(run, lease);
  if (item.requirements.runner?.only) return { ...brief, workspace };
  const policy = run.harness.policies.context;
  const { role } = work;
  const context: WorkContext = { ...brief, prompt: item.prompt ?? brief.prompt };

  const showsPredecessors = policy.sections.includes('predecessors');
  if (policy.sections.includes('run_input'))
    context.run_input = withoutKeys(run.created.input, policy.exclude);
  if (policy.sections.includes('role'))
    context.role = { key: role.key, instructions: role.instructions ?? null };
  const isNews = (earlier: Step): boolean => !work.covers?.(lease, earlier);
  const sections = {
    predecessors: showsPredecessors ? predecessorsOf(step).filter(isNews) : undefined,
    all_steps: policy.sections.includes('all_steps')
      ? [...run.latest.values()].filter(hasOutput).filter(isNews)
      : undefined,
  };
  Object.assign(context, shownOutputs(policy, sections));
  const artifacts = [...new Set(Object.values(sections).flatMap((steps) => steps ?? []))].flatMap(
    artifactsOf,
  );
  if (artifacts.length > 0) context.artifacts = artifacts;

  const feedback = showsPredecessors ? upstreamOf(step).flatMap(feedbackOf) : [];
  if (feedback.length > 0) context.feedback = feedback;
  if (item.previous_attempt) context.previous_attempt = item.previous_attempt;
  if (workspace) context.workspace = workspace;
  if (workspace?.writable) context.next_action += ` ${HAND_IN_CODE}`;
  if (role.executor)
    context.executor = { ...role.executor, mode: workspace?.writable ? 'workspace-write' : 'read-only' };
  return context;
}

function artifactsOf({ node, artifact_ids }: Step): NonNullable<WorkContext['artifacts']> {
  return artifact_ids.map((artifact_id) => ({ node: node.key, artifact_id }));
}

function hasOutput(step: Step): boolean {
  return step.output !== null;
}

function feedbackOf({ node, outcome, error, approval }: Step): NonNullable<WorkContext['feedback']> {
  const messages = error
    ? [error.message]
    : (approval?.view.decisions ?? []).flatMap(({ comment }) => comment ?? []);
  return messages.map((message) => ({ node: node.key, outcome: outcome ?? '', message }));
}
