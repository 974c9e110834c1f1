import type { RunEvent } from '@synod/contracts';
import type { NodeOf } from '@synod/harness';
import type { Run, Step } from '../../state.ts';
import { completeStep, failStep, withdrawItems } from '../../steps/closing.ts';
import { ballotVerdict, decisionIdOf, judgeVerdict, type Verdict } from './decisions.ts';
import { openRound, resumeRound, roundRefOf, standingProposalIds } from './rounds.ts';
import { type CouncilNode, completedTurns, type Round } from './state.ts';

export function advanceCouncil(run: Run, step: Step, node: CouncilNode, nowMs: number): RunEvent[] {
  const { round } = step;
  if (!round) {
    if (node.type === 'vote' && standingProposalIds(run, node).length === 0) {
      return failStep(step, { code: 'vote.no_proposals', message: 'There is no proposal to vote on.' });
    }
    return openRound(run, step, node, 1, nowMs);
  }
  if (!round.closed)
    return round.step === step ? closeIfOver(round, nowMs) : resumeRound(run, step, round, nowMs);

  switch (node.type) {
    case 'debate':
      return afterDebateRound(run, step, node, round, nowMs);
    case 'vote': {
      const verdict = ballotVerdict(round, node);
      return [decided(run, step, round, verdict), ...completeStep(step, verdict.outcome)];
    }
    case 'judge': {
      const error = round.seats[0]?.error;
      if (error) return failStep(step, error);
      return [decided(run, step, round, judgeVerdict(round)), ...completeStep(step, 'done')];
    }
  }
}

/** A seat that is out of attempts is no longer live, so it counts as absent. */
function closeIfOver({ step, deliberation, number, deadline_at_ms }: Round, nowMs: number): RunEvent[] {
  const isDone = step.live.size === 0;
  if (!isDone && (deadline_at_ms === null || nowMs < deadline_at_ms)) return [];
  const reason = isDone ? 'seats_done' : 'deadline';
  return [
    ...withdrawItems(step),
    { type: 'RoundClosed', ...roundRefOf(step, deliberation.id), round: number, reason },
  ];
}

function afterDebateRound(
  run: Run,
  step: Step,
  node: NodeOf<'debate'>,
  round: Round,
  nowMs: number,
): RunEvent[] {
  const turns = completedTurns(round);
  if (turns.length === 0) {
    if (round.step !== step) return openRound(run, step, node, round.number, nowMs);
    const message = `No seat completed round ${round.number} of the debate.`;
    return failStep(step, { code: 'debate.no_seats', message, details: { round: round.number } });
  }
  const addedNothing = round.number > 1 && turns.every(({ said }) => said.length === 0);
  if (addedNothing || round.number >= node.max_rounds) return completeStep(step, 'done');
  return openRound(run, step, node, round.number + 1, nowMs);
}

function decided(run: Run, step: Step, round: Round, verdict: Verdict): RunEvent {
  const ref = roundRefOf(step, round.deliberation.id);
  return { type: 'DecisionMade', ...ref, decision_id: decisionIdOf(run, step), ...verdict };
}

/** What a retry goes on from: a debate from where it stopped, a ballot or a judge only if still sitting. */
export function inheritedRound({ round }: Step): Round | undefined {
  return round && (round.node.type === 'debate' || !round.closed) ? round : undefined;
}
