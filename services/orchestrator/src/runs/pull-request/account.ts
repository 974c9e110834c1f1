import { MICRO_USD } from '@synod/contracts';
import type { Run, WorkItem } from '../state.ts';

const MOST_NAMED = 20;

/** How the change was made, in Markdown, for the end of a pull request's body. */
export function accountOf(run: Run): string {
  const { harness_key, version } = run.created;
  const approvers = run.steps
    .filter(({ approval, superseded }) => approval?.view.status === 'approved' && !superseded)
    .flatMap(({ approval, node }) =>
      (approval?.view.decisions ?? []).map(({ decided_by }) => `${code(decided_by)} at ${code(node.key)}`),
    );
  return [
    '**How this change was made**',
    '',
    `- Harness: ${code(harness_key)}, version ${version}`,
    `- Agents: ${some(run.items.flatMap(agentOf)) || 'none'}`,
    `- Approved by: ${some(approvers) || 'nobody'}`,
    `- Cost: ${costOf(run)}`,
  ].join('\n');
}

function agentOf({ work, leases, completion, step }: WorkItem): string[] {
  if (!completion || work.runnerNeeds || step.superseded) return [];
  const lease = leases.at(-1);
  const executor = lease?.runner === undefined ? undefined : work.role.executor;
  const model = executor?.model ?? lease?.model;
  const name = code(executor?.agent ?? completion.agent.agent_id);
  return [`${name}${model ? ` on ${code(model)}` : ''} as ${code(work.role.key)}`];
}

function costOf({ usage, children }: Run): string {
  const usd = (usage.cost_micro_usd + children.usage.cost_micro_usd) / MICRO_USD;
  const amount = `$${usd.toFixed(usd > 0 && usd < 0.01 ? 4 : 2)}`;
  return usage.unreported + children.usage.unreported > 0 ? `at least ${amount}` : amount;
}

function some(names: string[]): string {
  const distinct = [...new Set(names)];
  const rest = distinct.length - MOST_NAMED;
  return `${distinct.slice(0, MOST_NAMED).join(', ')}${rest > 0 ? ` and ${rest} more` : ''}`;
}

/** Agents choose their own names, which here can neither mention anyone nor add a line. */
function code(text: string): string {
  return `\`${text.replace(/[`\s\p{Cc}]+/gu, ' ')}\``;
}
