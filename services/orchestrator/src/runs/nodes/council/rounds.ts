import { type Agent, childId, type RunEvent } from '@synod/contracts';
import { checkRoomForRound } from '../../budget/limits.ts';
import type { Run, Step } from '../../state.ts';
import { refOf } from '../../steps/closing.ts';
import { scopeOf } from '../../steps/expressions.ts';
import { distinctAgents, openItems } from '../../work/items.ts';
import { proposalOrder } from './proposal-order.ts';
import { Proposals } from './proposals.ts';
import { type CouncilNode, deliberationFor, deliberationsOf, type Round } from './state.ts';

export function seatCountOf(node: CouncilNode): number {
  return node.type === 'judge' ? 1 : node.seats;
}

export function roundRefOf(
  step: Step,
  deliberation_id: string,
): { step_id: string; node: string; deliberation_id: string } {
  return { ...refOf(step), deliberation_id };
}

/** The ids of the proposals that a round opened now would have before it, in no telling order. */
export function standingProposalIds(run: Run, node: CouncilNode): string[] {
  const said = deliberationFor(run, node)?.said ?? [];
  const { standing } = new Proposals(said, ({ label }) => ({ author: label }));
  return standing.map(({ proposal_id }) => proposal_id).sort();
}

export function openRound(run: Run, step: Step, node: CouncilNode, round: number, nowMs: number): RunEvent[] {
  if (node.type === 'debate') checkRoomForRound(run);
  const id =
    deliberationFor(run, node)?.id ?? childId('deliberation', run.key, deliberationsOf(run).length + 1);
  const proposal_ids = standingProposalIds(run, node);
  return [
    { type: 'RoundOpened', ...roundRefOf(step, id), round, proposal_ids, ...deadlineOf(node, nowMs) },
    ...openSeats(run, step, { node, number: round, proposal_ids, seats: [] }, nowMs),
  ];
}

/** Opens the seats again that had not completed when a failure stopped the round. */
export function resumeRound(run: Run, step: Step, round: Round, nowMs: number): RunEvent[] {
  return [roundResumed(step, round, nowMs), ...openSeats(run, step, round, nowMs)];
}

export function roundResumed(step: Step, round: Round, nowMs: number): RunEvent {
  const ref = roundRefOf(step, round.deliberation.id);
  return { type: 'RoundResumed', ...ref, round: round.number, ...deadlineOf(round.node, nowMs) };
}

function deadlineOf(node: CouncilNode, nowMs: number): { deadline_at_ms: number | null } {
  const seconds = node.type === 'judge' ? undefined : node.deadline_sec;
  return { deadline_at_ms: seconds === undefined ? null : nowMs + Math.ceil(seconds * 1000) };
}

function openSeats(
  run: Run,
  step: Step,
  { node, number: round, proposal_ids, seats }: Pick<Round, 'node' | 'number' | 'proposal_ids' | 'seats'>,
  nowMs: number,
): RunEvent[] {
  const prompt = node.prompt?.render(scopeOf(run, step));
  const items = Array.from({ length: seatCountOf(node) }, (_, index) => index + 1)
    .filter((number) => !seats[number - 1]?.completion)
    .map((number) => ({
      prompt,
      seat: { number, proposal_order: proposalOrder(proposal_ids, step.id, round, number) },
    }));
  const barsAuthors = node.type === 'judge' && !node.allow_authors;
  return openItems(run, step, items, nowMs, barsAuthors ? authorsOf(run, node, proposal_ids) : []);
}

function authorsOf(run: Run, node: CouncilNode, proposalIds: string[]): Agent[] {
  const said = deliberationFor(run, node)?.said ?? [];
  const submitted = said.filter(
    ({ event }) => event.type === 'ProposalSubmitted' && proposalIds.includes(event.proposal_id),
  );
  return distinctAgents(submitted.map(({ author }) => author.agent));
}
