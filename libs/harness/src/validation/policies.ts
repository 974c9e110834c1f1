import { asMap, type Json, tryParse } from '@synod/contracts';
import { policiesShape } from '../document/shape.ts';
import type { Effort } from '../effort.ts';
import { type Finding, type Path, quote, suggest } from '../finding.ts';
import { namesTool, policedTools, toolRule } from '../tools-policy.ts';
import { asList, type Outline } from './outline.ts';

const COMPLETE = 'work.complete';
/** What a seat must call before it completes. */
const seatTools = new Map([
  ['debate', 'council.submit_proposal'],
  ['vote', 'council.cast_vote'],
  ['judge', 'council.record_decision'],
]);
const reservedLimits = [
  ['tokens', 'max_tokens'],
  ['cost_usd', 'max_cost_usd'],
] as const;

/** An entry that is meant to restrict and names nothing lets every call pass. */
export function unknownTools(policy: Json | undefined, path: Path, effort: Effort): Finding[] {
  return ['deny', 'require_approval'].flatMap((list) =>
    asList(asMap(policy)[list]).flatMap((pattern, position): Finding[] => {
      effort.spendOn('value', policedTools.length);
      if (typeof pattern !== 'string' || policedTools.some((tool) => namesTool(pattern, tool))) return [];
      return [
        {
          code: 'policy.unknown_tool',
          path: [...path, list, position],
          message: `${quote(pattern)} names no tool that a policy can refuse, so it has no effect.`,
          hint: () => `A policy does not reach an agent's own tools. ${suggest(pattern, policedTools)}`,
        },
      ];
    }),
  );
}

function deniedEssentials(source: Json | undefined): string[] {
  const policy = tryParse(policiesShape.shape.tools, source).data;
  return [COMPLETE, ...seatTools.values()].filter((tool) => toolRule(policy, tool) === 'deny');
}

function barredTools(policy: Json | undefined, path: Path, nodes: Outline['nodes'], of?: string): Finding[] {
  const worked = [...nodes].filter(([, { role }]) => role !== undefined && (of === undefined || role === of));
  return deniedEssentials(policy).flatMap((tool): Finding[] => {
    const needy = worked.find(([, { type = '' }]) => tool === COMPLETE || tool === seatTools.get(type));
    if (!needy) return [];
    return [
      {
        code: 'policy.blocks_work',
        path,
        message: `This policy denies ${tool}, without which no agent can do ${quote(needy[0])}.`,
        hint: `Add ${tool} to allow, and let no entry of deny match it.`,
      },
    ];
  });
}

function oversizedReserves(key: string, reserve: Json | undefined, budget: Json | undefined): Finding[] {
  return reservedLimits.flatMap(([measure, limit]): Finding[] => {
    const [held, max] = [asMap(reserve)[measure], asMap(budget)[limit]];
    if (typeof held !== 'number' || typeof max !== 'number' || held <= max) return [];
    return [
      {
        code: 'policy.blocks_work',
        path: ['roles', key, 'reserve', measure],
        message: `A reserve of ${held} never fits in the budget's ${limit} of ${max}.`,
        hint: 'Lower the reserve, or raise the budget.',
      },
    ];
  });
}

/** Policies under which a role's work can never be claimed or handed in. */
export function blockedWork({ roles, nodes }: Outline, policies: Json | undefined): Finding[] {
  const { tools, budget } = asMap(policies);
  return [
    ...barredTools(tools, ['policies', 'tools'], nodes),
    ...[...roles].flatMap(([key, role]) => [
      ...barredTools(role.tools, ['roles', key, 'tools'], nodes, key),
      ...oversizedReserves(key, role.reserve, budget),
    ]),
  ];
}
