import { type Agent, type ContributionEvent, notFound, type RunEventOf } from '@synod/contracts';
import type { HarnessNode, NodeOf } from '@synod/harness';
import { leaseOf } from '../../lookup.ts';
import type { Lease, Run, Step, WorkItem } from '../../state.ts';

export type CouncilNode = NodeOf<'debate' | 'vote' | 'judge'>;

export function isCouncilNode(node: HarnessNode): node is CouncilNode {
  return 'deliberation' in node;
}

/** What the nodes that share a `deliberation_key` have said. */
export interface Deliberation {
  id: string;
  /** The contributions of closed rounds. It only grows, so a length names a moment in it. */
  said: Contribution[];
  said_bytes: number;
  members: Member[];
  rounds: Round[];
  seats: Map<WorkItem, Seat>;
  turns: Map<Lease, Turn>;
}

export interface Member {
  agent: Agent;
  label: string;
}

export interface Contribution {
  event: ContributionEvent;
  author: Member;
}

/** One sitting: a round of a debate, a ballot, or a judge's turn. */
export interface Round {
  deliberation: Deliberation;
  node: CouncilNode;
  /** A retry hands an open round to a new step. */
  step: Step;
  number: number;
  /** How much had been said when it opened, which is all that its seats hear. */
  heard: number;
  heard_bytes: number;
  proposal_ids: string[];
  /** The work item of each seat. */
  seats: WorkItem[];
  deadline_at_ms: number | null;
  closed: boolean;
  decision?: RunEventOf<'DecisionMade'> & { at_ms: number };
}

export interface Seat {
  round: Round;
  /** From 1. */
  number: number;
  proposal_order: string[];
}

/** What one lease has done in its seat. Nobody else knows of it until the lease completes. */
export interface Turn {
  seat: Seat;
  member: Member;
  said: Contribution[];
  said_bytes: number;
  vote?: RunEventOf<'VoteCast'>;
  ruling?: RunEventOf<'RulingRecorded'>;
}

/** The turns that count. */
export function completedTurns(round: Round): Turn[] {
  return round.seats.flatMap((item) => (item.completion && turnIn(leaseOf(item))) ?? []);
}

/** A council step's own state is its latest round. */
export function roundIn({ node, own }: Step): Round | undefined {
  return isCouncilNode(node) ? (own as Round | undefined) : undefined;
}

export function seatIn(item: WorkItem): Seat | undefined {
  return roundIn(item.step)?.deliberation.seats.get(item);
}

export function turnIn(lease: Lease): Turn | undefined {
  return roundIn(lease.item.step)?.deliberation.turns.get(lease);
}

/** The deliberation that a node takes part in, once one of its rounds has opened. One that a retry undid is over. */
export function deliberationFor({ steps }: Run, node: CouncilNode): Deliberation | undefined {
  const latest = steps.findLast(
    (step) => !step.superseded && roundIn(step)?.node.deliberation === node.deliberation,
  );
  return latest && roundIn(latest)?.deliberation;
}

/** The latest round of each debate in a deliberation. */
export function debatesOf({ rounds }: Deliberation): Round[] {
  const debated = rounds.filter(({ node, step }) => node.type === 'debate' && !step.superseded);
  return [...new Map(debated.map((round) => [round.node, round])).values()];
}

export function deliberationsOf({ steps }: Run): Deliberation[] {
  return [...new Set(steps.flatMap((step) => roundIn(step)?.deliberation ?? []))];
}

export function deliberationOf(run: Run, id: string): Deliberation {
  const deliberation = deliberationsOf(run).find((known) => known.id === id);
  if (!deliberation) throw notFound('deliberation', id);
  return deliberation;
}
