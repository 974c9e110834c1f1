import { tryParse } from '@synod/contracts';
import { type Finding, quote, suggest } from '../finding.ts';
import type { Graph } from '../graph/graph.ts';
import { nodeTypes } from '../nodes/node-types.ts';
import type { Reading } from './expressions.ts';
import type { NodeOutline, Outline } from './outline.ts';

function checkRoleOf(key: string, { type, role, config }: NodeOutline, { roles }: Outline): Finding[] {
  const path = ['nodes', key, 'role'];
  const needsRole = type && (nodeTypes[type].needsRole?.(config) ?? false);
  if (role === undefined) {
    if (!needsRole) return [];
    const message = `Agents work on ${quote(key)}, so it needs a role.`;
    return [{ code: 'node.unknown_role', path, message, hint: 'Set role to a key under "roles".' }];
  }
  if (needsRole === false) {
    const hint = type === 'parallel_group' ? 'Add config.for_each, or remove the role.' : 'Remove the role.';
    return [{ code: 'node.invalid_config', path, message: `No agent works on ${quote(key)}.`, hint }];
  }
  if (typeof role !== 'string' || roles.has(role)) return [];
  const hint = roles.size > 0 ? suggest(role, roles.keys()) : 'Add it under "roles".';
  return [{ code: 'node.unknown_role', path, message: `There is no role ${quote(role)}.`, hint }];
}

function checkConflicts(key: string, { type, role, config }: NodeOutline, { roles }: Outline): Finding[] {
  const definition = type && nodeTypes[type];
  const settings = definition && tryParse(definition.config, config).data;
  const named = typeof role === 'string' ? roles.get(role) : undefined;
  const seats = named && (named.min_instances ?? 1);
  const conflicts =
    settings && definition?.conflicts?.(settings, typeof seats === 'number' ? seats : undefined);
  return (conflicts ?? []).map(({ setting, message, hint }) => ({
    code: 'node.invalid_config',
    path: ['nodes', key, 'config', setting],
    message,
    hint,
  }));
}

/** A judge may rule on other steps' work with no proposals at all, but hardly means to after a debate. */
function judgeApart(key: string): Finding {
  return {
    code: 'council.judge_apart',
    path: ['nodes', key],
    message: `No debate before the judge ${quote(key)} shares its deliberation, so it can choose no proposal.`,
    hint: 'Give the judge and the debate the same config.deliberation_key.',
  };
}

function checkProposer(
  key: string,
  { type, config }: NodeOutline,
  { nodes }: Outline,
  graph: Graph,
): Finding[] {
  if (type !== 'vote' && type !== 'judge') return [];
  const debates = [...graph.ancestors(key)].flatMap((ancestor) => {
    const node = nodes.get(ancestor);
    return node?.type === 'debate' ? [node.config.deliberation_key] : [];
  });
  if (config.deliberation_key !== undefined && debates.includes(config.deliberation_key)) return [];
  if (type === 'judge') return debates.length > 0 ? [judgeApart(key)] : [];
  return [
    {
      code: 'council.no_proposer',
      path: ['nodes', key],
      message: `No debate before the vote ${quote(key)} shares its deliberation, so it has nothing to vote on.`,
      hint: 'Put a debate before it, and give both the same config.deliberation_key.',
    },
  ];
}

function checkPlanSource(key: string, { type, config }: NodeOutline, graph: Graph): Finding[] {
  if (type !== 'create_flow_nodes' || typeof config.from !== 'string') return [];
  const ancestors = graph.ancestors(key);
  if (ancestors.has(config.from)) return [];
  return [
    {
      code: 'node.invalid_config',
      path: ['nodes', key, 'config', 'from'],
      message: `No step ${quote(config.from)} comes before ${quote(key)}.`,
      hint: suggest(config.from, ancestors),
    },
  ];
}

/** Checks what each node needs of its role and of the nodes before it. */
export function checkReferences(outline: Outline, graph: Graph): Finding[] {
  return [...outline.nodes].flatMap(([key, node]) => [
    ...checkRoleOf(key, node, outline),
    ...checkConflicts(key, node, outline),
    ...checkProposer(key, node, outline, graph),
    ...checkPlanSource(key, node, graph),
  ]);
}

export function unusedRoles({ roles, nodes }: Outline): Finding[] {
  const used = new Set([...nodes.values()].map(({ role }) => role));
  return [...roles.keys()]
    .filter((key) => !used.has(key))
    .map((key) => ({
      code: 'role.unused',
      path: ['roles', key],
      message: `No node has the role ${quote(key)}.`,
      hint: 'Give it to a node, or remove it.',
    }));
}

export function unroutedTies(graph: Graph): Finding[] {
  return graph
    .keysOf('vote')
    .filter((key) => !graph.outgoing(key).some(({ on }) => on === 'undecided'))
    .map((key) => ({
      code: 'vote.tie_unrouted',
      path: ['nodes', key],
      message: `If the vote ${quote(key)} has no winner, as in a tie, the run fails.`,
      hint: `Add an edge from ${quote(key)} with "on: undecided", to a judge, a gate or an end.`,
    }));
}

/** A review counts when a condition or a loop reads it, directly or through transforms. */
export function unusedVerdicts(graph: Graph, readings: Reading[]): Finding[] {
  const steering = new Set([...graph.keysOf('condition'), ...graph.keysOf('loop')]);
  const read = new Set<string>();
  for (const key of steering) {
    for (const [variable, step] of readings
      .filter(({ node }) => node === key)
      .flatMap(({ reads }) => reads)) {
      if (variable !== 'steps') continue;
      if (step === undefined) return [];
      read.add(step);
      if (graph.nodes.get(step)?.type === 'transform') steering.add(step);
    }
  }
  return graph
    .keysOf('review')
    .filter((key) => !read.has(key))
    .map((key) => ({
      code: 'review.verdict_unused',
      path: ['nodes', key],
      message: `The run goes on alike whatever the verdict of ${quote(key)}.`,
      hint: `Follow it with a condition or a loop on steps[${quote(key)}].output.verdict == "approved".`,
    }));
}
