import type { WorkContext } from '@synod/contracts';
import { workspaceFor } from '../code/views.ts';
import { workOf } from '../nodes/agent.ts';
import { seatViewOf } from '../nodes/council/views.ts';
import type { Lease, Run, Step } from '../state.ts';
import { predecessorsOf, upstreamOf } from '../steps/sources.ts';
import { shownOutputs, withoutKeys } from './context-policy.ts';
import { choreInstructions, HAND_IN_CODE, instructionsFor } from './instructions.ts';
import { shownSchema } from './output-schemas.ts';
import { entrySchemaFor } from './plan-output.ts';

/** All that the holder of a lease is told. */
export function contextOf(run: Run, { item, turn }: Lease): WorkContext {
  const { step, command } = item;
  const workspace = run.code && workspaceFor(run.code, item);
  if (item.requirements.runner?.only) {
    const timeout_sec = command && workOf(step.node).timeout_sec;
    return { ...choreInstructions(item.kind), output_schema: null, workspace, command, timeout_sec };
  }
  const policy = run.harness.policies.context;
  const { role } = workOf(step.node);
  const instructions = instructionsFor(step.node);
  const context: WorkContext = {
    prompt: item.prompt ?? instructions.prompt,
    output_schema: shownSchema(run, step.node),
    next_action: instructions.next_action,
  };

  const showsPredecessors = policy.sections.includes('predecessors');
  if (policy.sections.includes('run_input'))
    context.run_input = withoutKeys(run.created.input, policy.exclude);
  if (policy.sections.includes('role'))
    context.role = { key: role.key, instructions: role.instructions ?? null };
  // A seat has its own debates in `deliberation`, in its own order.
  const isNews = ({ round }: Step): boolean =>
    round?.node.type !== 'debate' || round.deliberation !== turn?.seat.round.deliberation;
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
  if (item.index !== undefined) {
    context.item = withoutKeys(step.fanOut?.elements[item.index] ?? null, policy.exclude);
    context.index = item.index;
  }
  if (item.previous_attempt) context.previous_attempt = item.previous_attempt;
  if (workspace) context.workspace = workspace;
  if (workspace?.writable) context.next_action += ` ${HAND_IN_CODE}`;
  if (role.executor)
    context.executor = { ...role.executor, mode: workspace?.writable ? 'workspace-write' : 'read-only' };
  if (turn) context.deliberation = seatViewOf(turn);
  const entrySchema = entrySchemaFor(run, step.node);
  if (entrySchema) {
    context.flow_node_schema = entrySchema;
    context.next_action +=
      ' Put the plan in output.flow_nodes, as a list of entries that match flow_node_schema.';
  }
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
