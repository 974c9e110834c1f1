import type { JsonObject, ProposalView } from '@synod/contracts';
import { invalidStub, type NodeOf, type Path, quote, type StubOf, suggest } from '@synod/harness';
import { propose } from '../runs/nodes/council/contributions.ts';
import { rule, vote } from '../runs/nodes/council/decisions.ts';
import { inSightOf } from '../runs/nodes/council/sight.ts';
import { type Turn, turnIn } from '../runs/nodes/council/state.ts';
import type { Lease } from '../runs/state.ts';
import { asStubbed, type PlayedRun, Unplayable } from './stage.ts';

/** The seats of a ballot that its stub has no vote for. */
export function isAbsent(lease: Lease, stub: { path: Path }): boolean {
  const { votes } = stub as StubOf<'vote'>;
  return votes !== undefined && (turnIn(lease)?.seat.number ?? 0) > votes.length;
}

/** Says in a council what the stub says, and gives the output to complete with. Undefined for a lease that is no seat. */
export function takeTurn(played: PlayedRun, lease: Lease, stub: { path: Path }): JsonObject | undefined {
  const turn = turnIn(lease);
  if (!turn) return undefined;
  const { node } = turn.seat.round;
  if (node.type === 'debate') return debate(played, lease, turn, node, stub);
  if (node.type === 'vote') castVote(played, lease, turn, node, stub);
  else {
    const { winner, rationale = 'The case says so.', path } = stub as StubOf<'judge'>;
    const proposal_id = winner && proposalNamed(turn, winner, [...path, 'winner']).proposal_id;
    played.commit(rule(lease, { proposal_id, rationale }), lease.agent);
  }
  return {};
}

/** The proposals are dealt to the seats in turn, in the first round. Later rounds add nothing. */
function debate(
  played: PlayedRun,
  lease: Lease,
  { seat }: Turn,
  { seats }: NodeOf<'debate'>,
  { proposals = [], path }: StubOf<'debate'>,
): JsonObject {
  const own = [...proposals.entries()].filter(
    ([at]) => seat.round.number === 1 && at % seats === seat.number - 1,
  );
  for (const [at, proposal] of own) {
    const text = typeof proposal === 'string' ? { summary: proposal } : proposal;
    const id = `proposal_${played.run.key}_${played.stage.newKey()}`;
    const said = asStubbed(lease.item.step, [...path, 'proposals', at], () => propose(lease, text, id));
    played.commit(said, lease.agent);
  }
  return own.length > 0 ? {} : { pass: true };
}

function castVote(
  played: PlayedRun,
  lease: Lease,
  turn: Turn,
  { self_vote }: NodeOf<'vote'>,
  { winner = '', votes, path }: StubOf<'vote'>,
): void {
  const at = turn.seat.number - 1;
  const place = votes ? [...path, 'votes', at] : [...path, 'winner'];
  const chosen = [votes?.[at] ?? winner].flat().map((name) => proposalNamed(turn, name, place));
  // Everybody backs a `winner`, and its author abstains if it may not.
  const choices = chosen
    .filter(({ mine }) => votes || self_vote || !mine)
    .map(({ proposal_id }) => proposal_id);
  const cast = asStubbed(lease.item.step, place, () =>
    vote(lease, { choices, abstain: choices.length === 0 }),
  );
  played.commit(cast, lease.agent);
}

/** By its title or its summary. A debate in a loop may propose the same again, and then the latest is meant. */
function proposalNamed(turn: Turn, name: string, path: Path): ProposalView {
  const { standing } = inSightOf(turn);
  const found = standing.findLast(({ title, summary }) => title === name || summary === name);
  if (found) return found;
  const names = new Set(standing.map(({ title, summary }) => title ?? summary));
  throw new Unplayable([invalidStub(path, `No debate has proposed ${quote(name)}.`, suggest(name, names))]);
}
